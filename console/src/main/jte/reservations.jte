@import dev.dunlin.console.snapshot.ReservationView
@import dev.dunlin.engine.text.Phrases
@import java.util.List
@param PageLayout layout
@param Reservations reservations
@if(reservations.count() > 0)
  <section class="card" id="reservations">
    <h2>Reservations</h2>
    <div class="scroll"><table>
      <thead><tr><th>For</th><th>Room</th><th>Where</th><th>Starts</th><th class="axis"><p><span>Now</span><span>In ${Phrases.roughly(reservations.span())}</span></p></th></tr></thead>
      <tbody>
      @for(ReservationView held : reservations.shown())
        !{String node = List.copyOf(held.room().keySet()).get(0);}
        <tr>
          <th scope="row" class="id"><a href="${Reservations.link(held)}">${Reservations.holder(held)}</a> <span>${Reservations.cause(held)}</span></th>
          <td>${PageFormats.request(held.total(), layout.profile().vocabulary())}</td>
          <td><a href="${Links.node(node)}">${node}</a>@if(held.room().size() > 1) and ${held.room().size() - 1} more@endif</td>
          <td>${held.start() == null ? "not known" : reservations.waitOf(held).isZero() ? "now" : "in " + Phrases.roughly(reservations.waitOf(held))}</td>
          <td class="axis">@if(held.start() == null)<span class="foot">The work in its way has no known end</span>@else<div class="track"><i class="${held.first().duration() == null ? "open" : null}" style="${reservations.style(held)}"></i></div>@endif</td>
        </tr>
      @endfor
      </tbody>
    </table></div>
    @if(reservations.count() > reservations.shown().size())<p class="foot">The soonest ${reservations.shown().size()} of ${Phrases.grouped(reservations.count())}.</p>@endif
  </section>
@endif
