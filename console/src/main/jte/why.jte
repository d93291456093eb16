@import dev.dunlin.console.host.PoolAnswer
@import dev.dunlin.console.why.When
@import dev.dunlin.console.why.Why
@import dev.dunlin.engine.text.Phrases
@import dev.dunlin.engine.why.Explanation
@import java.time.Instant
@param PageLayout layout
@param WhyPanel page
!{Why why = page.why();}
@if(why == null)
  <section class="card"><p class="empty">It is no longer waiting.</p></section>
@else
  <section class="card">
    <h2>${why.isOfAWorkflow() ? "Progress" : "Why"}</h2>
    <p class="lead">${Phrases.capital(why.headline())}</p>
    @if(!why.rules().isEmpty())
      <ul class="rules">
        @for(Why.Rule rule : why.rulesInShort())
          <li>
            <div class="bar" style="--u:${PageFormats.percent(rule.nodes(), why.nodes())}%;--s:0%"></div>
            <div>${rule.message()}
              @if(!rule.clauses().isEmpty())
                <ul class="clauses">
                  @for(Explanation.Clause clause : rule.clauses())
                    <li class="${clause.nodes() == 0 ? "false" : "true"}"><code>${clause.source()}</code> ${why.truthOf(clause)}</li>
                  @endfor
                </ul>
              @endif
            </div>
          </li>
        @endfor
      </ul>
    @endif
    @for(String note : why.notes())<p class="note">${Phrases.capital(note)}.</p>@endfor
  </section>
  @if(!why.pools().isEmpty())
    <section class="card">
      <h2>Other pools</h2>
      <div class="scroll"><table class="rows">
        <thead><tr><th>Pool</th><th>Starts</th><th>Answered</th><th>Answer</th></tr></thead>
        <tbody>
        @for(PoolAnswer answer : why.pools())
          <tr><th scope="row" class="id">${answer.pool()}</th><td class="whole">${Why.startOf(answer, layout.now())}</td><td class="whole">${Why.ageOf(answer, layout.now())}</td><td>${answer.message()}</td></tr>
        @endfor
        </tbody>
      </table></div>
    </section>
  @endif
  @if(why.needsRemedy())
    <section class="card">
      <h2>What would start it</h2>
      <ul class="remedies">@for(Why.Change remedy : why.remedies())<li>${Phrases.capital(remedy.message())}@if(remedy.command() != null)<br><code>${remedy.command()}</code>@endif</li>@endfor</ul>
      <p class="foot">${Phrases.capital(why.remedyNote())}.</p>
    </section>
  @endif
  @if(why.when() != null)
    !{When when = why.when();}
    <section class="card">
      <h2>${why.isOfAWorkflow() ? "When it ends" : "When"}</h2>
      <p class="lead" data-outcome="${when.outcome()}">${Phrases.capital(when.inShort(layout.now()))}@if(when.start() != null)<small><time datetime="${when.start()}">${Phrases.time(Instant.parse(when.start()))}</time>, on ${when.node()}</small>@endif</p>
      @if(when.because() != null)<p>Because ${when.because()}.</p>@endif
      @if(!when.victims().isEmpty())<p>It will evict ${layout.count(when.victims().size())}, such as <a href="${Links.job(when.victims().get(0))}">${when.victims().get(0)}</a>.</p>@endif
      @if(!when.assumptions().isEmpty())<p class="note">Assuming that ${String.join("; ", when.assumptions())}.</p>@endif
    </section>
  @endif
@endif
