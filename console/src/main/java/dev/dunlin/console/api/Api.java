package dev.dunlin.console.api;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.console.host.Accounting;
import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.QueryExecutor;
import dev.dunlin.console.snapshot.QueueView;
import dev.dunlin.console.snapshot.SnapshotProvider;
import dev.dunlin.console.snapshot.TaskSearch;
import dev.dunlin.console.snapshot.UtilisationHistory;
import dev.dunlin.console.why.PolicyPreview;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.engine.text.Phrases;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.input.PlainJson;
import dev.dunlin.runtime.policy.PolicyFile;
import dev.dunlin.runtime.sizing.Size;
import io.javalin.config.RoutesConfig;
import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.HttpStatus;
import io.javalin.http.NotFoundResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The routes under {@code /api/v1} that every host has. */
public final class Api implements Consumer<RoutesConfig> {
    public static final String ROOT = "/api/v1/";
    public static final int LONGEST_PAGE = 5_000;
    public static final int LARGEST_POLICY_BYTES = 16 << 20;

    private static final String DOCUMENT = ROOT + "openapi.json";
    private static final String WHY = ROOT + "why";
    private static final int DEFAULT_PAGE_SIZE = 100;

    /** A page of nodes. */
    public record Nodes(List<NodeView> nodes, @Nullable String next, int total) {}

    /** A page of queues. */
    public record Queues(List<QueueView> queues, @Nullable String next, int total) {}

    /** A page of recurring workloads. */
    public record Sizes(List<Size> workloads, @Nullable String next, int total) {}

    /** A one-time sign-in link: its path, and when it expires. */
    public record SignIn(String path, String expires) {}

    /** The body of an error response, as in RFC 9457. */
    public record Problem(int status, String title, String detail) {}

    private record Tasks(List<TaskRow> tasks, @Nullable String next, int total) {}

    private final Host host;
    private final Authenticator authenticator;
    private final SnapshotProvider snapshots;
    private final QueryExecutor queries;
    private final UtilisationHistory history;
    private final Accounting accounting;
    private final List<URL> documents;

    /** @param hostDocument the OpenAPI paths and schemas of the host's own routes, if it has any */
    public Api(
            Host host,
            Authenticator authenticator,
            SnapshotProvider snapshots,
            QueryExecutor queries,
            UtilisationHistory history,
            Accounting accounting,
            @Nullable URL hostDocument) {
        this.host = host;
        this.authenticator = authenticator;
        this.snapshots = snapshots;
        this.queries = queries;
        this.history = history;
        this.accounting = accounting;
        documents = Stream.concat(Stream.of(Api.class.getResource("openapi.json")), Stream.ofNullable(hostDocument))
                .toList();
    }

    @Override
    public void accept(RoutesConfig routes) {
        routes.before(ROOT + "*", request -> {
            Authenticator.refuseCrossSite(request);
            if (request.path().equals(WHY)) {
                authenticator.requireAnyToken(request);
            } else if (!request.path().equals(DOCUMENT)) {
                authenticator.requireToken(request);
            }
        });
        routes.get(DOCUMENT, request -> reply(request, document()));
        routes.get(WHY, this::why);
        routes.get(ROOT + "tasks", request -> {
            Page<TaskRow> page = TaskSearch.of(request)
                    .page(snapshots.current(), Authenticator.viewerOf(request), cursorOf(request), limitOf(request));
            reply(request, new Tasks(page.items(), page.next(), page.total()));
        });
        routes.get(ROOT + "nodes", request -> {
            Page<NodeView> page = Page.of(
                    snapshots.current().nodes(), NodeView::name, NodeView.ORDER, cursorOf(request), limitOf(request));
            reply(request, new Nodes(page.items(), page.next(), page.total()));
        });
        routes.get(ROOT + "queues", request -> {
            Page<QueueView> page = Page.of(
                    snapshots.current().queues(),
                    QueueView::name,
                    QueueView.PATH_ORDER,
                    cursorOf(request),
                    limitOf(request));
            reply(request, new Queues(page.items(), page.next(), page.total()));
        });
        routes.get(
                ROOT + "usage",
                request -> reply(
                        request,
                        Map.of("samples", history.over(requireNonNullElse(request.queryParam("range"), "hour")))));
        routes.get(
                ROOT + "accounts",
                request -> reply(
                        request,
                        accounting.over(
                                timeOf(request, "from", Instant.EPOCH), timeOf(request, "until", Instant.now()))));
        routes.get(ROOT + "sizes", this::sizes);
        routes.post(ROOT + "previews", this::preview);
        routes.post(
                ROOT + "sign-ins",
                request -> reply(
                        request.status(HttpStatus.CREATED),
                        new SignIn(
                                "/sign-in?code=" + authenticator.issueLink(request),
                                Phrases.time(Instant.now().plus(Authenticator.LINK_LIFETIME)))));
    }

    public static void reply(Context request, Object body) {
        try {
            request.contentType("application/json").result(PlainJson.mapper().writeValueAsBytes(body));
        } catch (JsonProcessingException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    public static void problem(Context request, HttpStatus status, String detail) {
        reply(request.status(status), new Problem(status.getCode(), status.getMessage(), detail));
        request.contentType("application/problem+json");
    }

    /**
     * Parses a policy that a request has brought.
     *
     * @throws InputException if the text is too long, or is not a valid policy
     */
    public static Policy policyOf(byte[] text, String source) {
        if (text.length > LARGEST_POLICY_BYTES) {
            throw new InputException(source + ": a policy may have at most " + (LARGEST_POLICY_BYTES >> 20) + " MiB");
        }
        return PolicyFile.read(new ByteArrayInputStream(text), source);
    }

    private void why(Context request) {
        String id = request.queryParam("id");
        if (id == null || id.isEmpty()) {
            throw new InputException(
                    "id must name a " + host.profile().vocabulary().noun());
        }
        Viewer viewer = Authenticator.viewerOf(request);
        Viewer.Rights rights = viewer.rights();
        if (rights != null && !rights.coverTask(id)) {
            throw new ForbiddenResponse(viewer.user() + " may not read the "
                    + host.profile().vocabulary().noun() + " " + Field.quote(id));
        }
        reply(
                request,
                (rights == null ? queries.why(id, viewer) : queries.whyFor(id, rights))
                        .orElseThrow(() -> new NotFoundResponse("this scheduler knows no "
                                + host.profile().vocabulary().noun() + " " + Field.quote(id)
                                + (id.contains("/")
                                        ? "; for a pod that names another scheduler, ask with --kubeconfig"
                                        : ""))));
    }

    private void sizes(Context request) {
        List<Size> sizes = host
                .sizes()
                .orElseThrow(
                        () -> new NotFoundResponse(
                                "this scheduler keeps no history of use; on Kubernetes, rightSizing in the policy turns that on"))
                .stream()
                .filter(size -> !host.hides(size.owner(), Authenticator.viewerOf(request)))
                .sorted(Comparator.comparing(Size::key))
                .toList();
        Page<Size> page = Page.of(sizes, Size::key, Comparator.naturalOrder(), cursorOf(request), limitOf(request));
        reply(request, new Sizes(page.items(), page.next(), page.total()));
    }

    private void preview(Context request) throws IOException {
        Policy policy = policyOf(request.bodyInputStream().readNBytes(LARGEST_POLICY_BYTES + 1), "policy");
        reply(request, queries.withCopy(engine -> PolicyPreview.of(engine, policy, Instant.now())));
    }

    private JsonNode document() throws IOException {
        JsonNode whole = PlainJson.mapper().createObjectNode();
        for (URL document : documents) {
            try (InputStream part = document.openStream()) {
                whole = PlainJson.mapper().readerForUpdating(whole).readValue(part);
            }
        }
        return whole;
    }

    private static Instant timeOf(Context request, String name, Instant otherwise) {
        String text = request.queryParam(name);
        try {
            Instant time = text == null ? otherwise : OffsetDateTime.parse(text).toInstant();
            return Collections.min(List.of(Instant.now(), Collections.max(List.of(Instant.EPOCH, time))));
        } catch (DateTimeParseException malformed) {
            throw new InputException(name + " must be a time such as 2026-03-01T09:30:00Z");
        }
    }

    private static String cursorOf(Context request) {
        return requireNonNullElse(request.queryParam("cursor"), "");
    }

    private static int limitOf(Context request) {
        String text = requireNonNullElse(request.queryParam("limit"), Integer.toString(DEFAULT_PAGE_SIZE));
        int limit = text.matches("\\d{1,9}") ? Integer.parseInt(text) : 0;
        if (limit < 1 || limit > LONGEST_PAGE) {
            throw new InputException("the limit must be from 1 to " + LONGEST_PAGE);
        }
        return limit;
    }
}
