@import dev.dunlin.console.snapshot.TaskSearch
@import dev.dunlin.engine.text.Phrases
@import java.util.Map
@param PageLayout layout
@param JobsPage page
!{TaskSearch search = page.search();}
@template.layout(layout = layout, title = layout.tasks(), section = "/jobs", content = @`
  <div class="heading">
    <h1>${layout.tasks()}@if(!search.queue().isEmpty()) in ${search.queue()}@endif@if(!search.node().isEmpty()) on ${search.node()}@endif</h1>
    <form role="search" action="/jobs" hx-get="/jobs" hx-trigger="input delay:200ms, submit" hx-target="#live" hx-select="#live" hx-swap="outerHTML" hx-replace-url="true" hx-sync="#live:replace">
      <input id="search" name="search" type="search" value="${search.words()}" placeholder="Search by id, name, command, gang, owner, queue or node" aria-label="Search" aria-keyshortcuts="/" autocomplete="off">
      <input type="hidden" name="state" value="${search.state()}">
      <input type="hidden" name="queue" value="${search.queue()}">
      <input type="hidden" name="node" value="${search.node()}">
    </form>
  </div>
  @template.live(layout = layout, content = @`
    <section class="card">
      <nav class="tabs" aria-label="State">
        <a href="${Links.jobs(search.inState(""), "")}" aria-current="${String.valueOf(search.state().isEmpty())}">All <b>${Phrases.grouped(page.all())}</b></a>
        @for(Map.Entry<String, Long> state : page.states().entrySet())
          <a href="${Links.jobs(search.inState(state.getKey()), "")}" aria-current="${String.valueOf(search.state().equals(state.getKey()))}">${Phrases.capital(state.getKey())} <b>${Phrases.grouped(state.getValue())}</b></a>
        @endfor
      </nav>
      @if(page.tasks().items().isEmpty())
        <p class="empty">No ${layout.profile().vocabulary().noun()} matches.</p>
      @else
        @template.rows(layout = layout, rows = page.tasks().items())
      @endif
      <p class="pages">
        <span class="foot">@if(page.mostFinished() > 0)Of the jobs that have ended, the list and the search cover the latest ${Phrases.grouped(page.mostFinished())}.@else${layout.tasks()} that have ended are not listed.@endif</span>
        ${layout.count(page.tasks().total())}
        @if(!page.isFirst())<a class="button" href="${Links.jobs(search, "")}">First</a>@endif
        @if(page.tasks().next() != null)<a class="button" href="${Links.jobs(search, page.tasks().next())}">Next</a>@endif
      </p>
    </section>
  `)
`)
