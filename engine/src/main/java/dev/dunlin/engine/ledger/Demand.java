package dev.dunlin.engine.ledger;

import dev.dunlin.engine.cluster.Attachment;
import dev.dunlin.engine.cluster.Shape;
import dev.dunlin.engine.constraints.Constraint;
import dev.dunlin.engine.constraints.Constraint.VolumeClaim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a shape takes from a node, by column. The request's entries come first, in order of name, then one entry per
 * storage driver. Immutable.
 */
public final class Demand {
    private final Shape shape;
    private final int[] columns;
    private final long[] amounts;
    private final int requested;
    private final List<List<Attachment>> attachmentsByDriver;
    private final List<VolumeClaim> claims;

    Demand(Shape shape, Nodes nodes) {
        this.shape = shape;
        Map<String, List<Attachment>> byDriver = new TreeMap<>();
        for (Attachment attachment : shape.attachments()) {
            byDriver.computeIfAbsent(attachment.driver(), driver -> new ArrayList<>())
                    .add(attachment);
        }
        attachmentsByDriver = List.copyOf(byDriver.values());
        requested = shape.request().amounts().size();
        columns = new int[requested + byDriver.size()];
        amounts = new long[columns.length];
        int entry = 0;
        for (Map.Entry<String, Long> amount : shape.request().amounts().entrySet()) {
            columns[entry] = nodes.columnOf(amount.getKey());
            amounts[entry++] = amount.getValue();
        }
        for (List<Attachment> attachments : attachmentsByDriver) {
            columns[entry] =
                    nodes.columnOf(Attachment.resourceOf(attachments.get(0).driver()));
            amounts[entry++] = attachments.size();
        }
        List<VolumeClaim> found = new ArrayList<>();
        for (Constraint constraint : shape.constraints()) {
            if (constraint instanceof VolumeClaim claim) {
                found.add(claim);
            }
        }
        claims = List.copyOf(found);
    }

    public Shape shape() {
        return shape;
    }

    public int size() {
        return columns.length;
    }

    /** Entries below this are the same on every node; the rest are less where a volume is attached already. */
    public int requested() {
        return requested;
    }

    public int column(int entry) {
        return columns[entry];
    }

    public long amount(int entry) {
        return amounts[entry];
    }

    public long amountIn(int column) {
        for (int entry = 0; entry < columns.length; entry++) {
            if (columns[entry] == column) {
                return amounts[entry];
            }
        }
        return 0;
    }

    public List<VolumeClaim> claims() {
        return claims;
    }

    List<Attachment> attachments(int entry) {
        return attachmentsByDriver.get(entry - requested);
    }
}
