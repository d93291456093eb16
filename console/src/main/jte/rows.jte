@import dev.dunlin.console.host.TaskRow
@import dev.dunlin.engine.text.Phrases
@import java.util.List
@param PageLayout layout
@param List<TaskRow> rows
<div class="scroll"><table class="rows">
  <thead><tr><th>${Phrases.capital(layout.profile().vocabulary().noun())}</th><th>State</th><th>Queue and owner</th><th>Asks for</th><th class="number">For</th><th>Where, or why not</th></tr></thead>
  <tbody>
  @for(TaskRow row : rows)
    <tr>
      <th scope="row" class="id"><a href="${Links.job(row.id())}">${row.id()}</a> <span title="${row.name()}">${row.name()}</span>@if(!row.gang().isEmpty()) <a class="foot" href="${Links.gang(row.gang())}" title="Gang ${row.gang()}">gang</a>@endif</th>
      <td><span class="state" data-state="${row.state()}">${row.state()}</span></td>
      <td class="id">${row.queue()}@if(!row.owner().equals(row.queue()) && !row.id().startsWith(row.owner() + "/")) <span>${row.owner()}</span>@endif</td>
      <td class="whole">${PageFormats.request(row.request(), layout.profile().vocabulary())}</td>
      <td class="number">${layout.age(row.since())}</td>
      <td class="reason" title="${row.reason()}">@if(row.reason() != null)${row.reason()}@elseif(row.node() != null)<a href="${Links.node(row.node())}">${row.node()}</a>@endif</td>
    </tr>
  @endfor
  </tbody>
</table></div>
