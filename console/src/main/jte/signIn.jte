@param PageLayout layout
@param SignInPage page
@template.shell(layout = layout, title = "Sign in", forwards = page.signedIn(), body = @`
  <main class="gate card">
    <h1><img src="/assets/dunlin.svg" alt="" width="34" height="34">Dunlin</h1>
    @if(page.signedIn())
      <p>You are signed in. <a href="/">Open the dashboard</a>.</p>
    @else
      @if(!page.refusal().isEmpty())<p class="alert" role="alert">${page.refusal()}</p>@endif
      <p>Run <code>dunlin dashboard</code> and open the link that it prints, or enter your token.</p>
      <form method="post" action="/sign-in">
        <input type="hidden" name="next" value="${page.next()}">
        <label for="token">Token</label>
        <input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
        <button class="primary">Sign in</button>
      </form>
    @endif
  </main>
`)
