@import dev.dunlin.engine.text.Phrases
@import java.util.Map
@param PageLayout layout
@param GangPage page
@template.layout(layout = layout, title = "Gang " + page.name(), section = "/jobs", content = @`
  @template.live(layout = layout, content = @`
    <h1>Gang ${page.name()}</h1>
    <div class="tiles">
      <section class="card tile">
        <h2>Members</h2>
        <p class="figure">${Phrases.grouped(page.members())}</p>
        @if(page.rule() != null)<p class="foot">${Phrases.grouped(page.rule().minimum())} must start together@if(!page.rule().topologyKey().isEmpty()), in one ${page.rule().topologyKey()}@endif</p>@endif
      </section>
      @for(Map.Entry<String, Long> state : page.states().entrySet())
        <section class="card tile"><h2>${Phrases.capital(state.getKey())}</h2><p class="figure">${Phrases.grouped(state.getValue())}</p></section>
      @endfor
    </div>
    @if(page.waiter() != null)@template.whyLater(id = page.waiter())@endif
    @template.reservations(layout = layout, reservations = page.reservations())
    <section class="card">
      <h2>${layout.tasks()}</h2>
      @template.rows(layout = layout, rows = page.shown())
      @if(page.members() > page.shown().size())<p class="foot">The first ${page.shown().size()} of ${Phrases.grouped(page.members())}.</p>@endif
    </section>
  `)
`)
