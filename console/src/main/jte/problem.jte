@import dev.dunlin.engine.text.Phrases
@import gg.jte.Content
@param PageLayout layout
@param ProblemPage page
!{Content problem = @`
  <h1>${page.title()}</h1>
  <section class="card"><p role="alert">${Phrases.capital(page.detail())}.</p></section>
`;}
@template.layout(layout = layout, title = page.title(), section = "", content = @`
  @if(page.live())@template.live(layout = layout, content = problem)@else${problem}@endif
`)
