package dev.dunlin.slurm;

import static java.util.Objects.requireNonNullElse;

import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads and writes times, sizes and lists in Slurm's forms. */
final class SlurmValues {
    private static final Pattern SPAN = Pattern.compile("(?:(\\d{1,5})-)?(\\d{1,8})(?::(\\d{1,8}))?(?::(\\d{1,8}))?");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,7})(?:-(\\d{1,7})(?::([1-9]\\d{0,6}))?)?");
    private static final Pattern OFFSET =
            Pattern.compile("now(?:([+-]\\d{1,9}) ?(?:(second|minute|hour|day|week)s?)?)?");
    private static final DateTimeFormatter MOMENT =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());

    private SlurmValues() {}

    static int count(String text) {
        if (!text.matches("\\d{1,6}")) {
            throw new InputException(Field.quote(text) + " is not a whole number up to 999999");
        }
        return Integer.parseInt(text);
    }

    /** A time limit, which Slurm rounds up to minutes. Zero is none. */
    static long limitSeconds(String text) {
        Matcher span = SPAN.matcher(text);
        if (text.matches("(?i)-1|infinite|unlimited")) {
            return 0;
        }
        if (!span.matches()) {
            throw new InputException(Field.quote(text) + " is not a time such as 90 (minutes), 5:30, 2:00:00 or 1-12");
        }
        // Without days, the first of fewer than three numbers counts minutes.
        long unit = span.group(1) != null || span.group(4) != null ? 3_600 : 60;
        long seconds = span.group(1) == null ? 0 : 86_400 * Long.parseLong(span.group(1));
        for (int group = 2; group <= 4 && span.group(group) != null; group++, unit /= 60) {
            seconds += unit * Long.parseLong(span.group(group));
        }
        return (seconds + 59) / 60 * 60;
    }

    static long mebibytes(String text) {
        Matcher size = Pattern.compile("(?i)(\\d{1,12})(?:([KMGT])B?)?").matcher(text);
        if (!size.matches()) {
            throw new InputException(Field.quote(text) + " is not a size such as 4000 (MiB), 500M or 4G");
        }
        int power = size.group(2) == null ? 1 : "KMGT".indexOf(size.group(2).toUpperCase(Locale.ROOT));
        return (long) Math.min(1L << 31, Math.ceil(Math.scalb(Double.parseDouble(size.group(1)), 10 * (power - 1))));
    }

    /** Such as {@code 1,3,10-20:2}, in rising order. */
    static List<Integer> indexes(String text) {
        Set<Integer> indexes = new TreeSet<>();
        long listed = 0;
        for (String item : text.replaceAll("^\\[|]$", "").split(",", -1)) {
            Matcher range = RANGE.matcher(item);
            int first = range.matches() ? Integer.parseInt(range.group(1)) : 0;
            int last = !range.matches() ? -1 : range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (last < first) {
                throw new InputException(Field.quote(item) + " is not an index, nor a range such as 0-9 or 1-99:2");
            }
            int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
            listed += (last - first) / step + 1;
            if (listed > Submission.MOST_JOBS) {
                throw new InputException("an array may have at most " + Submission.MOST_JOBS + " tasks");
            }
            IntStream.iterate(first, index -> index <= last, index -> index + step)
                    .forEach(indexes::add);
        }
        return List.copyOf(indexes);
    }

    /** Such as {@code 0-3,7}, of rising indexes. */
    static String ranges(List<Integer> indexes) {
        StringJoiner all = new StringJoiner(",");
        for (int from = 0, to = 0; from < indexes.size(); from = ++to) {
            while (to + 1 < indexes.size() && indexes.get(to + 1) == indexes.get(to) + 1) {
                to++;
            }
            all.add(indexes.get(from) + (to == from ? "" : "-" + indexes.get(to)));
        }
        return all.toString();
    }

    /** @param ahead whether a time of day that has passed means tomorrow's */
    static Instant moment(String text, boolean ahead) {
        ZonedDateTime now = ZonedDateTime.now(ZoneId.systemDefault());
        String word = text.toLowerCase(Locale.ROOT).replace("midnight", "00:00").replace("noon", "12:00");
        Matcher offset = OFFSET.matcher(word);
        try {
            if (offset.matches()) {
                ChronoUnit unit = ChronoUnit.valueOf(
                        requireNonNullElse(offset.group(2), "second").toUpperCase(Locale.ROOT) + "S");
                return now.plus(Long.parseLong(requireNonNullElse(offset.group(1), "0")), unit)
                        .toInstant();
            }
            if (word.matches("today|tomorrow")) {
                return now.truncatedTo(ChronoUnit.DAYS)
                        .plusDays(word.equals("today") ? 0 : 1)
                        .toInstant();
            }
            if (word.matches("\\d\\d?:.*")) {
                ZonedDateTime today = now.with(LocalTime.parse(word.charAt(1) == ':' ? "0" + word : word));
                return (ahead && today.isBefore(now) ? today.plusDays(1) : today).toInstant();
            }
            return LocalDateTime.parse(word.toUpperCase(Locale.ROOT) + (word.contains("t") ? "" : "T00:00"))
                    .atZone(now.getZone())
                    .toInstant();
        } catch (DateTimeException bad) {
            throw new InputException(
                    Field.quote(text) + " is not a time such as now+1hour, 16:00, 2026-03-01 or 2026-03-01T09:30");
        }
    }

    static String moment(@Nullable String time, String otherwise) {
        return time == null ? otherwise : MOMENT.format(Instant.parse(time));
    }

    /** As {@code sacct} writes it, such as 00:05:00 or 1-02:04:00. */
    static String longSpan(long seconds) {
        String clock =
                String.format(Locale.ROOT, "%02d:%02d:%02d", seconds / 3_600 % 24, seconds / 60 % 60, seconds % 60);
        return seconds < 86_400 ? clock : seconds / 86_400 + "-" + clock;
    }

    /** As {@code squeue} writes it, such as 0:02 or 1:05:00. */
    static String shortSpan(long seconds) {
        return longSpan(seconds).replaceFirst("^(00:)?0?", "");
    }

    static String size(long mebibytes) {
        return mebibytes == 0 ? "0" : mebibytes % 1_024 == 0 ? mebibytes / 1_024 + "G" : mebibytes + "M";
    }
}
