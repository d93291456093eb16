@import dev.dunlin.engine.text.Phrases
@param PageLayout layout
@param QueuesPage page
@template.layout(layout = layout, title = "Queues", section = "/queues", content = @`
  <div class="heading">
    <h1>Queues</h1>
    @if(!page.partitions().isEmpty())
      <nav class="tabs" aria-label="Partition">
        <a href="/queues" aria-current="${String.valueOf(page.partition() == null)}">Whole cluster</a>
        @for(String partition : page.partitions())
          <a href="${Links.queues(partition, "")}" aria-current="${String.valueOf(partition.equals(page.partition()))}">${PageFormats.partition(partition)}</a>
        @endfor
      </nav>
    @endif
  </div>
  @template.live(layout = layout, content = @`
    <section class="card">
      <p class="legend">
        <span><i class="key used"></i>Used</span><span><i class="key reserved"></i>Reserved, which counts against a limit</span><span><i class="key pending"></i>Waiting</span>
        <span><i class="key guarantee"></i>Guarantee</span><span><i class="key limit"></i>Limit</span>
        <span>A whole bar is all that the ${page.partition() == null ? "cluster" : "partition"} has.</span>
      </p>
      @for(String limit : page.root())<p class="note">${limit}.</p>@endfor
      @if(page.rows().total() == 0)
        <p class="empty">There are no queues yet. One is made for each user or namespace that has work.</p>
      @else
        <div class="scroll"><table class="queues">
          <thead><tr><th>Queue</th><th class="number">Weight</th>@for(String resource : page.resources())<th>${PageFormats.title(resource)}</th>@endfor</tr></thead>
          <tbody>
          @for(QueuesPage.Row row : page.rows().items())
            <tr>
              <th scope="row" class="${row.depth() > 0 ? "below" : "top"}" style="--depth:${row.depth()}"><a href="${Links.jobsIn(row.path())}" title="${row.path()}">${row.name()}</a>@if(row.blockedJobs())<p class="foot alert">blocked by a limit on running jobs</p>@endif</th>
              <td class="number">${row.weightText()}</td>
              @for(QueuesPage.Cell cell : row.cells())
                <td class="share">
                  <p><b>${cell.text(cell.used())}</b>@if(cell.pending() > 0) <span>+ ${cell.text(cell.pending())} waiting@if(cell.reserved() > 0), ${cell.text(cell.reserved())} reserved@endif</span>@elseif(cell.reserved() > 0) <span>+ ${cell.text(cell.reserved())} reserved</span>@endif @if(!cell.warning().isEmpty())<em>${cell.warning()}</em>@endif</p>
                  <div class="bar" style="${cell.style()}">
                    @if(cell.guarantee() != null)<i class="guarantee" style="left:${cell.at(cell.guarantee())}"></i>@endif
                    @if(cell.limit() != null)<i class="limit" style="left:${cell.at(cell.limit())}"></i>@endif
                  </div>
                  <p class="terms">@if(cell.guarantee() != null)<span>${cell.standing()}</span>@endif @if(cell.limit() != null)<span>limit ${cell.text(cell.limit())}</span>@endif @if(!cell.userLimit().isEmpty())<span>user limit ${cell.userLimit()}</span>@endif</p>
                </td>
              @endfor
            </tr>
          @endfor
          </tbody>
        </table></div>
        @if(page.rows().next() != null)
          <p class="pages">${Phrases.grouped(page.rows().total())} queues <a class="button" href="${Links.queues(page.partition(), page.rows().next())}">Next</a></p>
        @endif
      @endif
    </section>
  `)
`)
