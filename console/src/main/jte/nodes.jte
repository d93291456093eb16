@import dev.dunlin.console.snapshot.NodeView
@import dev.dunlin.engine.text.Phrases
@param PageLayout layout
@param NodesPage page
@template.layout(layout = layout, title = "Nodes", section = "/nodes", content = @`
  <div class="heading">
    <h1>Nodes</h1>
    <nav class="tabs" aria-label="Resource">
      @for(String resource : page.resources())
        <a href="${Links.to("/nodes", "resource", resource)}" aria-current="${String.valueOf(resource.equals(page.resource()))}">${PageFormats.title(resource)}</a>
      @endfor
    </nav>
  </div>
  @template.live(layout = layout, content = @`
    <section class="card">
      <p class="legend">
        <span><i class="key used"></i>Used</span><span><i class="key reserved"></i>Reserved for waiting work</span><span><i class="key stranded"></i>Stranded: free, but the work that waits or usually comes does not fit</span>
        <span><i class="key free"></i>Free</span><span><i class="key closed"></i>Tainted or cordoned</span>
      </p>
      @if(page.groups().isEmpty())<p class="empty">There are no nodes.</p>@endif
      @for(NodesPage.Group group : page.groups())
        <div class="heading partition">
          <h2>${page.groups().size() == 1 && group.partition().isEmpty() ? "All nodes" : PageFormats.partition(group.partition())}</h2>
          <p>${Phrases.groupedCount(group.nodes(), "node")} · ${group.bar().usedOfAll()} used · @if(group.bar().reserved() > 0)${PageFormats.amount(page.resource(), group.bar().reserved())} reserved · @endif${PageFormats.amount(page.resource(), group.bar().stranded())} stranded</p>
        </div>
        <div class="racks ${page.size()}">
          @for(NodesPage.Rack rack : group.racks())
            <div class="rack">
              @if(!rack.title().isEmpty())<h3>${rack.title()}</h3>@endif
              <div class="map ${page.size()}" role="group" aria-label="Nodes; the arrow keys move between them">@for(NodeView node : rack.nodes())!{UtilisationBar bar = page.barOf(page.resource(), node);}<a href="${Links.node(node.name())}" tabindex="${node == rack.nodes().get(0) ? 0 : -1}" style="${bar.style()}" title="${page.label(node, bar)}" class="${node.taints().isEmpty() ? null : "closed"}">@if(page.size().equals("large"))<span>${node.name()}</span><small>${bar.usedOfAll()}</small>@endif</a>@endfor</div>
            </div>
          @endfor
        </div>
      @endfor
      <p id="pointed" class="foot" hx-preserve>Point at a node, or move to it with Tab and the arrow keys.</p>
    </section>
    @template.reservations(layout = layout, reservations = page.reservations())
    @if(!page.worst().isEmpty())
      <section class="card">
        <h2>Where the most ${PageFormats.title(page.resource())} is stranded</h2>
        <div class="scroll"><table>
          <thead><tr><th>Node</th><th class="number">Stranded</th>@for(String resource : page.resources())<th>${PageFormats.title(resource)}</th>@endfor</tr></thead>
          <tbody>
          @for(NodeView node : page.worst())
            <tr>
              <th scope="row"><a href="${Links.node(node.name())}">${node.name()}</a></th>
              <td class="number">${PageFormats.amount(page.resource(), node.stranded().get(page.resource()))}</td>
              @for(String resource : page.resources())
                !{UtilisationBar bar = page.barOf(resource, node);}
                <td class="fill">@if(bar.capacity() > 0)<div class="bar" style="${bar.style()}"></div>${bar.usedOfAll()}@endif</td>
              @endfor
            </tr>
          @endfor
          </tbody>
        </table></div>
      </section>
    @endif
  `)
`)
