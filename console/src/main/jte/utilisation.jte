@import java.util.List
@param List<UtilisationBar> bars
<div class="tiles">
  @for(UtilisationBar bar : bars)
    <section class="card tile">
      <h2>${PageFormats.title(bar.resource())}</h2>
      <p class="figure">${bar.usedPercent()}%<small>${bar.usedOfAll()}</small></p>
      <div class="bar" style="${bar.style()}"></div>
      @if(bar.reserved() > 0)<p class="foot"><i class="key reserved"></i>${PageFormats.amount(bar.resource(), bar.reserved())} reserved</p>@endif
      @if(bar.stranded() > 0)
        <p class="foot"><i class="key stranded"></i><a href="${Links.to("/nodes", "resource", bar.resource())}">${PageFormats.amount(bar.resource(), bar.stranded())} stranded</a></p>
      @else
        <p class="foot">Nothing stranded</p>
      @endif
    </section>
  @endfor
</div>
