package dev.dunlin.pool.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.console.api.Api;
import dev.dunlin.console.host.AccountingReport;
import dev.dunlin.console.host.PeerView;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.console.snapshot.Page;
import dev.dunlin.console.snapshot.QueueView;
import dev.dunlin.console.why.PolicyPreview;
import dev.dunlin.console.why.Why;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.forecast.SubmissionForecast;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.jobs.PoolJson;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.scheduling.Action;
import dev.dunlin.pool.scheduling.ActionRequest;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.PoolCertificate;
import dev.dunlin.pool.store.UserTokens;
import dev.dunlin.pool.workflow.WorkflowView;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.Threads;
import dev.dunlin.runtime.sizing.Size;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpRetryException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** A pool's server over HTTP, or any other host's for the routes that all have. */
public final class PoolClient implements PoolAccess {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int ANSWER_MILLIS = 300_000;

    private final String base;
    private final String token;
    private final @Nullable SSLSocketFactory pinned;

    /** @param url as {@code token issue} gives it */
    public PoolClient(String url, String token) {
        Matcher parts = Pattern.compile(
                        "(https?://(\\[[0-9a-fA-F:.]+]|[\\w.-]+)(?::\\d{1,5})?)/?(?:#(\\p{XDigit}{64}))?")
                .matcher(url.strip());
        if (!parts.matches()) {
            throw new InputException(
                    "DUNLIN_SERVER: " + Field.quote(url) + " is not an address such as http://127.0.0.1:9618");
        }
        if (!url.strip().startsWith("https")
                && !parts.group(2).matches("localhost|127(\\.\\d+){3}|\\[(::|(0:){7})1]")) {
            throw new InputException("DUNLIN_SERVER: a token goes to another machine only over https");
        }
        if (!token.strip().matches("[!-~]+")) {
            throw new InputException(
                    "DUNLIN_TOKEN must hold the token that 'dunlin token issue' gave or, on Kubernetes, the one in the Secret dunlin-token");
        }
        base = parts.group(1);
        this.token = token.strip();
        pinned = parts.group(3) == null ? null : PoolCertificate.pinnedTo(parts.group(3));
    }

    /** Loads the JSON code on another thread, which takes as long as reading a command line does. */
    public static void loadAhead() {
        Threads.start("load-json", () -> {
            PoolJson.MAPPER.readerFor(Page.class);
            PoolJson.MAPPER.readerFor(Tally.class);
            PoolJson.MAPPER.writerFor(Messages.Ids.class);
        });
    }

    @Override
    public long reserve(int count) {
        return call("POST", "reservations?count=" + count, Map.of(), Messages.Reservation.class)
                .number();
    }

    @Override
    public Pool.Receipt submit(Submission submission) {
        return call("POST", "submissions", submission, Pool.Receipt.class);
    }

    @Override
    public Page jobs(Query query) {
        StringBuilder path = new StringBuilder("jobs?limit=" + query.limit() + "&finished=" + query.finished()
                + "&reasons=" + query.reasons() + "&cursor=" + encoded(query.cursor()));
        query.ids().forEach(id -> path.append("&id=").append(id));
        query.attributes().forEach(attribute -> path.append("&attribute=").append(encoded(attribute)));
        Optional.ofNullable(query.constraint())
                .ifPresent(constraint -> path.append("&constraint=").append(encoded(constraint)));
        return call("GET", path.toString(), null, Page.class);
    }

    @Override
    public Changes changes(long submission, long version) {
        return call("GET", "submissions/" + submission + "/changes?version=" + version, null, Changes.class);
    }

    @Override
    public Tally tally(List<JobId> ids) {
        return call("POST", "tallies", new Messages.Ids(ids), Tally.class);
    }

    @Override
    public List<JobId> notAwaited() {
        return call("GET", "waits", null, Messages.Ids.class).ids();
    }

    @Override
    public void markAwaited(List<JobId> ids) {
        exchange("POST", "waits", new Messages.Ids(ids));
    }

    @Override
    public Output output(JobId id, boolean error, long offset) {
        return exchange("GET", "jobs/" + id + (error ? "/stderr" : "/stdout") + "?offset=" + offset, null);
    }

    @Override
    public void discardOutput(JobId id) {
        exchange("DELETE", "jobs/" + id + "/output", null);
    }

    @Override
    public List<JobId> act(Action action, ActionRequest request) {
        return call("POST", "jobs/" + action.name().toLowerCase(Locale.ROOT), request, Messages.Ids.class)
                .ids();
    }

    @Override
    public WorkflowView workflow(long number) {
        return call("GET", "workflows/" + number, null, WorkflowView.class);
    }

    /** Returns the running jobs that may not have ended by then. */
    public List<JobId> drain(@Nullable Instant by) {
        return call("PUT", "drain", new Messages.DrainRequest(by == null ? null : by.toString()), Messages.Ids.class)
                .ids();
    }

    public void resume() {
        exchange("DELETE", "drain", null);
    }

    public SubmissionForecast forecast(Submission submission) {
        return call("POST", "forecasts", submission, SubmissionForecast.class);
    }

    public List<NodeView> nodes() {
        return everyPage("nodes", Api.Nodes.class, Api.Nodes::nodes, Api.Nodes::next);
    }

    public List<QueueView> queues() {
        return everyPage("queues", Api.Queues.class, Api.Queues::queues, Api.Queues::next);
    }

    public List<Size> sizes() {
        return everyPage("sizes", Api.Sizes.class, Api.Sizes::workloads, Api.Sizes::next);
    }

    public AccountingReport accounts(Instant from, Instant until) {
        return call("GET", "accounts?from=" + from + "&until=" + until, null, AccountingReport.class);
    }

    public Why why(String id) {
        return call("GET", "why?id=" + encoded(id), null, Why.class);
    }

    /** Tries a policy file's contents on the server. */
    public PolicyPreview preview(byte[] policy) {
        return call("POST", "previews", policy, PolicyPreview.class);
    }

    /** With the whole address in place of its path. */
    public Api.SignIn signIn() {
        Api.SignIn link = call("POST", "sign-ins", Map.of(), Api.SignIn.class);
        return new Api.SignIn(base + link.path(), link.expires());
    }

    public IssuedToken issueToken(String user) {
        return call("PUT", "tokens/" + encoded(user), Map.of(), IssuedToken.class);
    }

    public void revokeToken(String user) {
        exchange("DELETE", "tokens/" + encoded(user), null);
    }

    public List<UserTokens.Holder> tokens() {
        return call("GET", "tokens", null, Messages.Holders.class).tokens();
    }

    public Flock.Invited invite(Flock.Terms terms) {
        return call("POST", "flock/invitations", terms, Flock.Invited.class);
    }

    /** Returns the lender's name. */
    public String join(Flock.Joining joining) {
        return call("POST", "flock/lenders", joining, Messages.Joined.class).name();
    }

    public List<PeerView> peers() {
        return call("GET", "flock", null, Messages.Peers.class).peers();
    }

    /** Returns the roles that it had, of the one that is given or, if that is empty, of both. */
    public List<String> removePeer(String name, String role) {
        return call("DELETE", "flock/peers/" + encoded(name) + "?role=" + role, null, Messages.Roles.class)
                .roles();
    }

    private <P, T> List<T> everyPage(
            String path, Class<P> type, Function<P, List<T>> items, Function<P, @Nullable String> next) {
        List<T> all = new ArrayList<>();
        for (String cursor = ""; cursor != null; ) {
            P page = call("GET", path + "?limit=" + Api.LONGEST_PAGE + "&cursor=" + encoded(cursor), null, type);
            all.addAll(items.apply(page));
            cursor = next.apply(page);
        }
        return all;
    }

    private <T> T call(String method, String path, @Nullable Object body, Class<T> type) {
        try {
            return PoolJson.MAPPER.readValue(
                    exchange(method, path, body).bytes().array(), type);
        } catch (IOException malformed) {
            throw PoolException.failed("what " + base + " answered is not a pool's answer");
        }
    }

    private Output exchange(String method, String path, @Nullable Object body) {
        boolean sent = false;
        try {
            HttpURLConnection connection = open(method, path);
            if (body != null) {
                byte[] bytes = body instanceof byte[] given ? given : PoolJson.MAPPER.writeValueAsBytes(body);
                if (bytes.length > Submission.LARGEST_BYTES) {
                    throw new InputException("the jobs take more than " + (Submission.LARGEST_BYTES >> 20)
                            + " MiB to describe; submit them in parts");
                }
                connection.setDoOutput(true);
                // This also keeps Java from sending a request again by itself, which could queue jobs twice.
                connection.setFixedLengthStreamingMode(bytes.length);
                try (OutputStream out = connection.getOutputStream()) {
                    out.write(bytes);
                }
                sent = true;
            }
            if (connection.getResponseCode() >= 300) {
                throw refusal(connection);
            }
            try (InputStream in = connection.getInputStream()) {
                byte[] answer = in.readAllBytes();
                // Java reports no error when a server dies before it has sent the length that it announced.
                if (answer.length < connection.getContentLengthLong()) {
                    throw new EOFException("its answer broke off");
                }
                return new Output(connection.getHeaderFieldLong(Messages.OFFSET_HEADER, 0), ByteBuffer.wrap(answer));
            }
        } catch (HttpRetryException unauthorised) {
            throw badToken();
        } catch (IOException failure) {
            String message = "no answer from the server at " + base + ": " + failure.getMessage();
            throw sent && path.equals("submissions")
                    ? new PoolException(
                            PoolException.Kind.UNANSWERED, message + "; 'dunlin jobs' shows whether it queued the jobs")
                    : new PoolException(PoolException.Kind.UNREACHABLE, message);
        }
    }

    private HttpURLConnection open(String method, String path) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create(base + Messages.ROOT + path).toURL().openConnection(Proxy.NO_PROXY);
        if (pinned != null && connection instanceof HttpsURLConnection secure) {
            secure.setSSLSocketFactory(pinned);
            // The fingerprint has already named the server more exactly than a host name could.
            secure.setHostnameVerifier((name, session) -> secure.getSSLSocketFactory() == pinned);
        }
        connection.setRequestMethod(method);
        connection.setInstanceFollowRedirects(false);
        connection.setConnectTimeout(CONNECT_MILLIS);
        connection.setReadTimeout(ANSWER_MILLIS);
        connection.setRequestProperty("Authorization", "Bearer " + token);
        connection.setRequestProperty("Content-Type", "application/json");
        connection.setRequestProperty("Accept", "*/*");
        return connection;
    }

    private RuntimeException refusal(HttpURLConnection connection) throws IOException {
        int status = connection.getResponseCode();
        if (status == HttpURLConnection.HTTP_UNAUTHORIZED) {
            return badToken();
        }
        String detail = base + " answered " + status + " " + connection.getResponseMessage();
        try (InputStream in = connection.getErrorStream()) {
            if (in != null && String.valueOf(connection.getContentType()).startsWith("application/problem+json")) {
                detail = PoolJson.MAPPER.readValue(in, Api.Problem.class).detail();
            }
        }
        return switch (status) {
            case HttpURLConnection.HTTP_BAD_REQUEST,
                    HttpURLConnection.HTTP_NOT_FOUND,
                    HttpURLConnection.HTTP_REQ_TOO_LONG -> new InputException(detail);
            case HttpURLConnection.HTTP_FORBIDDEN -> new PoolException(PoolException.Kind.FORBIDDEN, detail);
            case HttpURLConnection.HTTP_UNAVAILABLE -> new PoolException(PoolException.Kind.UNREACHABLE, detail);
            default -> PoolException.failed(detail);
        };
    }

    private PoolException badToken() {
        return new PoolException(
                PoolException.Kind.FORBIDDEN,
                "the server at " + base + " does not accept this token; it is wrong or has been revoked");
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
