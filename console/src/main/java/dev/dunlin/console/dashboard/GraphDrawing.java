package dev.dunlin.console.dashboard;

import static java.util.Objects.requireNonNull;

import dev.dunlin.console.host.TaskGraph;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Where a workflow's boxes and arrows go, in pixels, with parents above their children. */
record GraphDrawing(int width, int height, List<Placed> boxes, List<String> paths, String omitted) {
    static final int BOX_WIDTH = 132;
    static final int BOX_HEIGHT = 40;
    private static final int COLUMN = BOX_WIDTH + 14;
    private static final int ROW = BOX_HEIGHT + 36;
    private static final int LONGEST_LABEL = 17;

    record Placed(TaskGraph.Box box, int x, int y) {
        String label() {
            String whole = box.label();
            return whole.codePointCount(0, whole.length()) <= LONGEST_LABEL
                    ? whole
                    : whole.substring(0, whole.offsetByCodePoints(0, LONGEST_LABEL - 1)) + "…";
        }
    }

    static GraphDrawing of(TaskGraph graph) {
        Map<Integer, Long> sizes =
                graph.boxes().stream().collect(Collectors.groupingBy(TaskGraph.Box::row, Collectors.counting()));
        int widest = sizes.values().stream().mapToInt(Long::intValue).max().orElse(1);
        Map<Integer, Integer> taken = new HashMap<>();
        List<Placed> boxes = new ArrayList<>();
        for (TaskGraph.Box box : graph.boxes()) {
            int indent = (widest - requireNonNull(sizes.get(box.row())).intValue()) * COLUMN / 2;
            boxes.add(new Placed(
                    box, 1 + indent + (taken.merge(box.row(), 1, Integer::sum) - 1) * COLUMN, 1 + box.row() * ROW));
        }
        int bottom = boxes.stream().mapToInt(Placed::y).max().orElse(0) + BOX_HEIGHT + 1;
        return new GraphDrawing(
                widest * COLUMN,
                bottom,
                boxes,
                graph.arrows().stream()
                        .map(arrow -> path(boxes.get(arrow.from()), boxes.get(arrow.to())))
                        .toList(),
                graph.omitted());
    }

    private static String path(Placed from, Placed to) {
        int start = from.x() + BOX_WIDTH / 2;
        int end = to.x() + BOX_WIDTH / 2;
        int top = from.y() + BOX_HEIGHT;
        int middle = (top + to.y()) / 2;
        return "M" + start + " " + top + "C" + start + " " + middle + " " + end + " " + middle + " " + end + " "
                + to.y();
    }
}
