@import dev.dunlin.console.snapshot.TaskSearch
@import java.util.Map
@param PageLayout layout
@param NodePage page
@template.layout(layout = layout, title = page.node().name(), section = "/nodes", content = @`
  @template.live(layout = layout, content = @`
    <div class="heading start">
      <h1>${page.node().name()}</h1>
      @for(String taint : page.node().taints())<span class="state" data-state="held">${taint}</span>@endfor
    </div>
    @template.utilisation(bars = page.bars())
    @if(page.node().load() != null)<section class="card"><h2>Load</h2><p>${page.node().load().inShort()}</p></section>@endif
    @if(!page.held().isEmpty())
      <section class="card">
        <h2>Who holds what</h2>
        <div class="scroll"><table>
          <thead><tr><th>Owner</th>@for(UtilisationBar whole : page.bars())<th>${PageFormats.title(whole.resource())}</th>@endfor</tr></thead>
          <tbody>
          @for(String owner : page.held().keySet())
            <tr>
              <th scope="row" class="id">${owner}</th>
              @for(UtilisationBar whole : page.bars())
                !{UtilisationBar part = page.partOf(owner, whole);}
                <td class="fill"><div class="bar" style="${part.style()}"></div>${part.usedOfAll()}</td>
              @endfor
            </tr>
          @endfor
          </tbody>
        </table></div>
      </section>
    @endif
    @template.reservations(layout = layout, reservations = page.reservations())
    <section class="card">
      <h2>${layout.count(page.tasks().total())} running</h2>
      @if(page.tasks().total() > 0)@template.rows(layout = layout, rows = page.tasks().items())@endif
      @if(page.tasks().next() != null)
        <p class="pages"><a class="button" href="${Links.jobs(new TaskSearch("", "running", "", page.node().name()), "")}">See all</a></p>
      @endif
    </section>
    <section class="card">
      <h2>${layout.isPool() ? "Attributes" : "Labels"}</h2>
      <dl>@for(Map.Entry<String, String> label : page.node().attributes().entrySet())<dt>${label.getKey()}</dt><dd>${label.getValue()}</dd>@endfor</dl>
    </section>
  `)
`)
