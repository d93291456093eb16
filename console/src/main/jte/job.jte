@import dev.dunlin.console.host.TaskEvent
@import dev.dunlin.console.host.TaskRecords
@import dev.dunlin.console.host.TaskRow
@import dev.dunlin.engine.text.Phrases
@import java.util.Map
@param PageLayout layout
@param JobPage page
!{TaskRow row = page.row();}
@template.layout(layout = layout, title = row.id(), section = "/jobs", content = @`
  @template.live(layout = layout, content = @`
    <div class="heading start">
      <h1>${row.id()} <span>${row.name()}</span></h1>
      <span class="state" data-state="${row.state()}">${row.state()}</span>
      <form class="actions" method="post" action="${Links.job(row.id())}">
        @for(TaskRecords.Action action : page.actions())
          <button id="${action.word()}" name="action" value="${action.word()}" data-confirm="${action == TaskRecords.Action.REMOVE ? "Remove " + row.id() + "? This cannot be undone." : null}">${Phrases.capital(action.word())}</button>
        @endfor
      </form>
    </div>
    @if(page.graph() != null)
      !{GraphDrawing graph = page.graph();}
      <section class="card">
        <h2>Nodes</h2>
        <div class="scroll">
          <svg class="graph" width="${graph.width()}" height="${graph.height()}" role="group" aria-label="The workflow's nodes, with parents above their children">
            @for(String path : graph.paths())<path d="${path}"></path>@endfor
            @for(GraphDrawing.Placed placed : graph.boxes())
              <a href="${placed.box().task() == null ? null : Links.job(placed.box().task())}" data-state="${placed.box().state()}">
                <title>${placed.box().label()}</title>
                <rect x="${placed.x()}" y="${placed.y()}" width="${GraphDrawing.BOX_WIDTH}" height="${GraphDrawing.BOX_HEIGHT}" rx="6"></rect>
                <text x="${placed.x() + 10}" y="${placed.y() + 17}">${placed.label()}</text>
                <text x="${placed.x() + 10}" y="${placed.y() + 32}" class="foot">${placed.box().state()}</text>
              </a>
            @endfor
          </svg>
        </div>
        @if(!graph.omitted().isEmpty())<p class="foot">${graph.omitted()}</p>@endif
      </section>
    @endif
    <div class="columns">
      @if(page.waits())
        @template.whyLater(id = row.id())
      @else
        <div>
          <section class="card">
            @if(page.ending() != null)
              <h2>Finished</h2>
              <p class="lead">${Phrases.capital(page.ending().message())}</p>
              @for(String note : page.ending().notes())<p class="note">${Phrases.capital(note)}.</p>@endfor
            @else
              <h2>Running</h2>
              <p class="lead">@if(row.node() != null)On <a href="${Links.node(row.node())}">${row.node()}</a>@else${Phrases.capital(row.reason() == null ? "in another pool" : row.reason())}@endif@if(row.since() != null), for ${layout.age(row.since())}@endif</p>
              @if(row.node() != null && row.reason() != null)<p>${Phrases.capital(row.reason())}.</p>@endif
            @endif
          </section>
          @for(TaskRecords.Tail tail : page.output())
            <section class="card">
              <h2>The end of its ${tail.stream()}</h2>
              <pre>${tail.text()}</pre>
            </section>
          @endfor
        </div>
      @endif
      <div>
        <section class="card">
          <h2>Timeline</h2>
          <ol class="timeline">
            @for(TaskEvent event : page.events())
              <li data-kind="${event.kind().name()}">
                <p>${event.text()}@if(event.other() != null) <a href="${Links.job(event.other())}">${event.other()}</a>@endif</p>
                <p class="foot"><time datetime="${Phrases.time(event.time())}">${Phrases.time(event.time())}</time> · ${layout.age(event.time())} ago</p>
              </li>
            @endfor
          </ol>
        </section>
        @if(!row.request().isEmpty())
          <section class="card">
            <h2>Details</h2>
            <dl>
              <dt>Asks for</dt><dd>${PageFormats.request(row.request(), layout.profile().vocabulary())}</dd>
              <dt>Owner</dt><dd>${row.owner()}</dd>
              <dt>Queue</dt><dd>@if(row.queue().isEmpty())none@else<a href="${Links.jobsIn(row.queue())}">${row.queue()}</a>@endif</dd>
              @if(!row.gang().isEmpty())<dt>Gang</dt><dd><a href="${Links.gang(row.gang())}">${row.gang()}</a></dd>@endif
              @for(Map.Entry<String, String> fact : page.facts().entrySet())<dt>${fact.getKey()}</dt><dd>${fact.getValue()}</dd>@endfor
            </dl>
          </section>
        @endif
      </div>
    </div>
  `)
`)
