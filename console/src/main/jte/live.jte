@import gg.jte.Content
@param PageLayout layout
@param String id = "live"
@param Content content
<div id="${id}" hx-get="${layout.address()}" hx-trigger="every 3s" hx-select="#${id}" hx-swap="outerHTML" hx-disinherit="*" data-live>
@if(layout.stale())<p id="stale" class="card alert" role="alert">${layout.isPool() ? "The pool is not ready" : "The scheduler cannot read its cluster"}, so these figures may be out of date.</p>@endif
${content}
</div>
