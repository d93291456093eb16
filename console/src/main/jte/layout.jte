@import gg.jte.Content
@import java.util.List
@param PageLayout layout
@param String title
@param String section
@param Content content
@template.shell(layout = layout, title = title, body = @`
  <a class="skip" href="#main">Skip to the content</a>
  <header>
    <a class="brand" href="/"><img src="/assets/dunlin.svg" alt="" width="26" height="26">Dunlin</a>
    <nav aria-label="Sections">
      @for(List<String> link : List.of(List.of("/", "Overview"), List.of("/queues", "Queues"), List.of("/nodes", layout.isPool() ? "Machine" : "Nodes"), List.of("/jobs", layout.tasks()), List.of("/usage", "Usage")))
        <a href="${link.get(0)}" aria-current="${link.get(0).equals(section) ? "page" : "false"}">${link.get(1)}</a>
      @endfor
      @if(layout.isPool())<a href="/flock" aria-current="${section.equals("/flock") ? "page" : "false"}">Flock</a>@endif
    </nav>
    @if(layout.user() != null)
      <span class="host">${layout.profile().kind()} <b>${layout.profile().name()}</b></span>
      <button id="pause" type="button" title="Pause or resume live updates"><span class="dot"></span><span role="status">Live</span></button>
    @endif
    <button id="theme" type="button">Theme</button>
    @if(layout.user() != null)
      <form method="post" action="/sign-out"><span class="user">Signed in as <b>${layout.user()}</b></span><button>Sign out</button></form>
    @endif
  </header>
  <main id="main" tabindex="-1">${content}</main>
`)
