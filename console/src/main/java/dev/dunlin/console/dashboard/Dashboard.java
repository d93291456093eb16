package dev.dunlin.console.dashboard;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.console.api.Api;
import dev.dunlin.console.api.Authenticator;
import dev.dunlin.console.host.Accounting;
import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.Activity;
import dev.dunlin.console.snapshot.ClusterSnapshot;
import dev.dunlin.console.snapshot.QueryExecutor;
import dev.dunlin.console.snapshot.SnapshotProvider;
import dev.dunlin.console.snapshot.TaskSearch;
import dev.dunlin.console.snapshot.UtilisationHistory;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.runtime.input.InputException;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** The dashboard's routes. Every page is whole HTML, and keeps itself up to date by fetching itself again. */
public final class Dashboard implements Consumer<RoutesConfig> {
    private static final String CONTENT_SECURITY_POLICY =
            "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline';"
                    + " img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    private static final String SIGN_IN = "/sign-in";
    private static final String OWN_ASSETS = "dev/dunlin/console/dashboard/";
    private static final String WEBJARS = "META-INF/resources/webjars/";

    private static final Map<String, String> ASSETS = Map.of(
            "dashboard.css", OWN_ASSETS + "dashboard.css",
            "dashboard.js", OWN_ASSETS + "dashboard.js",
            "dunlin.svg", OWN_ASSETS + "dunlin.svg",
            "htmx.js", WEBJARS + "htmx.org/2.0.8/dist/htmx.min.js",
            "uplot.js", WEBJARS + "uplot/1.6.30/dist/uPlot.iife.min.js",
            "uplot.css", WEBJARS + "uplot/1.6.30/dist/uPlot.min.css");

    private final TemplateEngine templates = TemplateEngine.createPrecompiled(
            null, ContentType.Html, Dashboard.class.getClassLoader(), Dashboard.class.getPackageName());
    private final Host host;
    private final Authenticator authenticator;
    private final SnapshotProvider snapshots;
    private final UtilisationHistory history;
    private final Accounting accounting;
    private final Activity activity;
    private final QueryExecutor queries;

    /** One for each viewer, since an answer holds what only its asker may read. */
    private final Map<Viewer, ResponseCache> whyCaches = new ConcurrentHashMap<>();

    public Dashboard(
            Host host,
            Authenticator authenticator,
            SnapshotProvider snapshots,
            QueryExecutor queries,
            UtilisationHistory history,
            Accounting accounting) {
        this.host = host;
        this.authenticator = authenticator;
        this.snapshots = snapshots;
        this.history = history;
        this.accounting = accounting;
        activity = new Activity(host);
        this.queries = queries;
    }

    @Override
    public void accept(RoutesConfig routes) {
        page(
                routes,
                "/",
                "overview",
                request -> OverviewPage.of(
                        snapshots.recent(),
                        Authenticator.viewerOf(request),
                        vocabulary(),
                        parameter(request, "range")));
        page(
                routes,
                "/queues",
                "queues",
                request -> QueuesPage.of(
                        snapshots.recent(),
                        vocabulary(),
                        request.queryParam("partition"),
                        parameter(request, "cursor")));
        routes.get("/nodes", authenticated(this::nodes));
        page(
                routes,
                "/gang",
                "gang",
                request ->
                        GangPage.of(snapshots.recent(), Authenticator.viewerOf(request), parameter(request, "name")));
        page(
                routes,
                "/usage",
                "usage",
                request -> UsagePage.of(accounting, parameter(request, "range"), Instant.now()));
        page(routes, "/flock", "flock", request -> new FlockPage(host.peers()));
        page(
                routes,
                "/node",
                "node",
                request -> NodePage.of(
                        snapshots.recent(), Authenticator.viewerOf(request), vocabulary(), parameter(request, "name")));
        page(
                routes,
                "/jobs",
                "jobs",
                request -> JobsPage.of(
                        snapshots.recent(),
                        Authenticator.viewerOf(request),
                        TaskSearch.of(request),
                        parameter(request, "cursor"),
                        Optional.ofNullable(host.records())
                                .map(TaskRecords::mostFinished)
                                .orElse(0)));
        page(
                routes,
                "/job",
                "job",
                request -> JobPage.of(
                        host, snapshots, activity, parameter(request, "id"), Authenticator.viewerOf(request)));
        page(
                routes,
                "/why",
                "why",
                request -> new WhyPanel(whyCacheOf(Authenticator.viewerOf(request))
                        .why(parameter(request, "id"))
                        .orElse(null)));
        routes.get("/samples", authenticated(request -> Api.reply(request, history.over(parameter(request, "range")))));
        routes.post("/job", authenticated(this::act));
        routes.get(SIGN_IN, this::signInWithLink);
        routes.post(SIGN_IN, this::signInWithToken);
        routes.post("/sign-out", request -> {
            Authenticator.refuseCrossSite(request);
            authenticator.signOut(request);
            request.redirect(SIGN_IN, HttpStatus.SEE_OTHER);
        });
        routes.get("/assets/{name}", Dashboard::asset);
    }

    public void problem(Context request, HttpStatus status, String detail) {
        if (status == HttpStatus.UNAUTHORIZED) {
            // A page that polls is loaded again, and so gives way to the form at its own address.
            request.header("HX-Refresh", "true");
            render(request.status(status), "signIn", new SignInPage(false, "", Links.afterSignIn(addressOf(request))));
        } else {
            render(
                    request.status(status),
                    "problem",
                    new ProblemPage(
                            status.getMessage(),
                            detail,
                            status == HttpStatus.NOT_FOUND
                                    && request.method().equals(HandlerType.GET)
                                    && Authenticator.userOf(request) != null));
        }
    }

    private void page(RoutesConfig routes, String path, String template, Function<Context, Object> content) {
        routes.get(path, authenticated(request -> render(request, template, content.apply(request))));
    }

    private Handler authenticated(Handler handler) {
        return request -> {
            Authenticator.refuseCrossSite(request);
            authenticator.requireTokenOrSession(request);
            handler.handle(request);
        };
    }

    /** The link may have been clicked on another site, so a page of our own, not a redirect, leads on from it. */
    private void signInWithLink(Context request) {
        String code = request.queryParam("code");
        boolean signedIn = code != null && authenticator.signInWithLink(request, code);
        request.status(code == null || signedIn ? HttpStatus.OK : HttpStatus.UNAUTHORIZED);
        render(
                request,
                "signIn",
                new SignInPage(
                        signedIn, code == null || signedIn ? "" : "That link has been used or has expired.", "/"));
    }

    private void signInWithToken(Context request) {
        Authenticator.refuseCrossSite(request);
        String next = Links.afterSignIn(request.formParam("next"));
        if (authenticator.signIn(
                request, requireNonNullElse(request.formParam("token"), "").strip())) {
            request.redirect(next, HttpStatus.SEE_OTHER);
        } else {
            render(
                    request.status(HttpStatus.UNAUTHORIZED),
                    "signIn",
                    new SignInPage(false, "That token is wrong or has been revoked.", next));
        }
    }

    /** A heat map of one cell says little, so a pool shows its machine. */
    private void nodes(Context request) {
        ClusterSnapshot snapshot = snapshots.recent();
        if (host.records() != null && snapshot.nodes().size() == 1) {
            render(
                    request,
                    "node",
                    NodePage.of(
                            snapshot,
                            Authenticator.viewerOf(request),
                            vocabulary(),
                            snapshot.nodes().get(0).name()));
        } else {
            render(request, "nodes", NodesPage.of(snapshot, vocabulary(), parameter(request, "resource")));
        }
    }

    private void act(Context request) {
        TaskRecords records = host.records();
        Optional<TaskRecords.Action> action = Stream.of(TaskRecords.Action.values())
                .filter(known -> known.word().equals(request.formParam("action")))
                .findFirst();
        if (records == null || action.isEmpty()) {
            throw new InputException("that cannot be done here");
        }
        String id = parameter(request, "id");
        records.act(action.get(), id, Authenticator.viewerOf(request));
        snapshots.invalidate();
        whyCaches.values().forEach(cache -> cache.invalidate(id));
        request.redirect(Links.job(id), HttpStatus.SEE_OTHER);
    }

    private ResponseCache whyCacheOf(Viewer viewer) {
        return whyCaches.computeIfAbsent(
                viewer, asker -> new ResponseCache(id -> queries.why(id, asker), System::nanoTime));
    }

    private void render(Context request, String template, Object page) {
        PageLayout layout = new PageLayout(
                host.profile(),
                host.records() != null,
                !host.isReady(),
                Authenticator.userOf(request),
                addressOf(request),
                Instant.now());
        StringOutput html = new StringOutput();
        templates.render(template + ".jte", Map.of("layout", layout, "page", page), html);
        request.header("Content-Security-Policy", CONTENT_SECURITY_POLICY)
                .header("X-Content-Type-Options", "nosniff")
                .header("Referrer-Policy", "same-origin")
                .header("Cache-Control", "no-store")
                .contentType("text/html; charset=utf-8")
                .result(html.toString());
    }

    private static void asset(Context request) {
        String name = request.pathParam("name");
        String resource = ASSETS.get(name);
        if (resource == null) {
            throw new NotFoundResponse("there is no such file");
        }
        request.contentType(
                        name.endsWith(".css") ? "text/css" : name.endsWith(".js") ? "text/javascript" : "image/svg+xml")
                .header("Cache-Control", "max-age=600")
                .result(Dashboard.class.getClassLoader().getResourceAsStream(resource));
    }

    private HostVocabulary vocabulary() {
        return host.profile().vocabulary();
    }

    private static String addressOf(Context request) {
        String query = request.queryString();
        return request.path() + (query == null ? "" : "?" + query);
    }

    private static String parameter(Context request, String name) {
        return requireNonNullElse(request.queryParam(name), "");
    }
}
