@param String id
<%-- The answer may take seconds, so it comes on its own and outlasts the rest of the page. --%>
<div id="why" hx-preserve hx-get="${Links.to("/why", "id", id)}" hx-trigger="load, every 5s" data-live>
  <section class="card"><p class="empty">Working out why it waits…</p></section>
</div>
