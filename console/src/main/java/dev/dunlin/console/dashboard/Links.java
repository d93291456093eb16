package dev.dunlin.console.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.console.snapshot.TaskSearch;
import java.net.URLEncoder;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The addresses of pages. Names go in queries, where any text can stand. */
final class Links {
    private static final Pattern PAGE = Pattern.compile("/(queues|nodes?|jobs?|gang|usage|flock)?(\\?[!-~]*)?");

    private Links() {}

    static String job(String id) {
        return to("/job", "id", id);
    }

    static String gang(String name) {
        return to("/gang", "name", name);
    }

    static String node(String name) {
        return to("/node", "name", name);
    }

    static String jobs(TaskSearch search, String cursor) {
        return to(
                "/jobs",
                "search",
                search.words(),
                "state",
                search.state(),
                "queue",
                search.queue(),
                "node",
                search.node(),
                "cursor",
                cursor);
    }

    static String jobsIn(String queue) {
        return to("/jobs", "queue", queue);
    }

    /** @param partition null for the whole cluster; empty is the partition of the nodes without one */
    static String queues(@Nullable String partition, String cursor) {
        String address = to("/queues", "cursor", cursor);
        return partition == null
                ? address
                : address + (cursor.isEmpty() ? "?" : "&") + "partition=" + URLEncoder.encode(partition, UTF_8);
    }

    /** The page to open after signing in. Anything but one of the dashboard's own gives the overview. */
    static String afterSignIn(@Nullable String address) {
        return address != null && PAGE.matcher(address).matches() ? address : "/";
    }

    /** A path with a query. The parameters alternate names and values, and an empty value is left out. */
    static String to(String path, String... parameters) {
        StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
        for (int index = 0; index < parameters.length; index += 2) {
            if (!parameters[index + 1].isEmpty()) {
                query.add(parameters[index] + "=" + URLEncoder.encode(parameters[index + 1], UTF_8));
            }
        }
        return path + query;
    }
}
