package dev.dunlin.pool.client;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The jobs of a query, fetched a page at a time. The first page is fetched at once, so errors come before any output. */
public final class JobPages implements Iterator<JobView> {
    private final PoolAccess pool;
    private final PoolAccess.Query query;
    private final Deque<JobView> page = new ArrayDeque<>();
    private @Nullable String cursor = "";
    private int room;

    /** @param most zero for all */
    public JobPages(PoolAccess pool, PoolAccess.Query query, int most) {
        this.pool = pool;
        this.query = query;
        room = most == 0 ? Integer.MAX_VALUE : most;
        fetch();
    }

    @Override
    public boolean hasNext() {
        fetch();
        return !page.isEmpty();
    }

    @Override
    public JobView next() {
        fetch();
        return page.remove();
    }

    public List<JobView> toList() {
        List<JobView> all = new ArrayList<>();
        forEachRemaining(all::add);
        return all;
    }

    public boolean wasCutShort() {
        return cursor != null;
    }

    private void fetch() {
        while (page.isEmpty() && cursor != null && room > 0) {
            PoolAccess.Page next = pool.jobs(query.next(cursor, Math.min(room, PoolAccess.Query.LONGEST_PAGE)));
            page.addAll(next.jobs());
            room -= next.jobs().size();
            cursor = next.next();
        }
    }
}
