package dev.dunlin.cli.terminal;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.ClassAdException;
import dev.dunlin.classad.Expression;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.SignalNames;
import dev.dunlin.runtime.input.Durations;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.input.Quantities;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.TemporalAccessor;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the values of options, with errors that name the option. */
public final class OptionValues {
    private static final Pattern ATTRIBUTE = Pattern.compile("(?s)\\s*([A-Za-z_]\\w*)\\s*=(.*)");

    private OptionValues() {}

    public static long millicores(String text) {
        long millicores = amount("--cpus", Resources.CPU, text);
        if (millicores == 0) {
            throw new InputException("--cpus: must be above 0");
        }
        return millicores;
    }

    public static long memoryBytes(String text) {
        long bytes = amount("--memory", Resources.MEMORY, text);
        if (bytes < 1 << 20) {
            throw new InputException("--memory: " + text + " is less than 1Mi; write it like 512Mi or 4Gi");
        }
        return bytes;
    }

    /** Rounded up. */
    public static @Nullable Long seconds(String option, @Nullable String text) {
        return text == null ? null : (duration(option, text).toMillis() + 999) / 1000;
    }

    public static Duration duration(String option, String text) {
        try {
            return Durations.parse(text);
        } catch (IllegalArgumentException bad) {
            throw new InputException(option + ": " + bad.getMessage());
        }
    }

    /** A span before now, or a date or time. One without an offset is in the caller's zone. */
    public static Instant moment(String option, String text, Instant now) {
        String written = text.strip().toUpperCase(Locale.ROOT).replaceFirst(" ", "T");
        try {
            if (!written.matches("\\d{4}-.*")) {
                return now.minus(Durations.parse(text));
            }
            TemporalAccessor time = DateTimeFormatter.ISO_DATE_TIME.parseBest(
                    written.contains("T") ? written : written + "T00:00", ZonedDateTime::from, LocalDateTime::from);
            return (time instanceof LocalDateTime local ? local.atZone(ZoneId.systemDefault()) : (ZonedDateTime) time)
                    .toInstant();
        } catch (DateTimeParseException | IllegalArgumentException bad) {
            throw new InputException(option + ": " + Field.quote(text)
                    + " is not a span such as 7d, a date such as 2026-03-01 or a time such as 2026-03-01T09:30");
        }
    }

    /** A span after now, the next time that the clock shows, or a date or time. */
    public static Instant laterMoment(String option, String text, Instant now) {
        if (text.strip().matches("([01]?\\d|2[0-3]):[0-5]\\d")) {
            ZonedDateTime today = now.atZone(ZoneId.systemDefault())
                    .with(LocalTime.parse(text.strip(), DateTimeFormatter.ofPattern("H:mm", Locale.ROOT)));
            return (today.toInstant().isAfter(now) ? today : today.plusDays(1)).toInstant();
        }
        Instant moment = moment(option, text, now);
        return text.strip().matches("\\d{4}-.*") ? moment : now.plus(Duration.between(moment, now));
    }

    public static int signal(String option, String text) {
        try {
            return SignalNames.parse(text);
        } catch (InputException bad) {
            throw new InputException(option + ": " + bad.getMessage());
        }
    }

    /** A request with whole GPUs, or with a part of one. */
    public static JobSpec.Request withGpus(JobSpec.Request request, String gpus) {
        if (gpus.matches("0?\\.\\d{1,3}0*") && new BigDecimal(gpus).signum() > 0) {
            return request.withGpus(1, new BigDecimal(gpus).movePointRight(3).intValueExact());
        }
        if (!gpus.matches("-?\\d{1,9}(\\.0*)?")) {
            throw new InputException("--gpus: " + Field.quote(gpus)
                    + " is neither a whole number nor a part of one GPU, from 0.001 to 0.999");
        }
        return request.withGpus(within("--gpus", new BigDecimal(gpus).intValueExact(), 0, 1_000_000), 0);
    }

    public static int within(String option, int number, int least, int most) {
        if (number < least || number > most) {
            throw new InputException(option + ": " + number + " is not from " + least + " to " + most);
        }
        return number;
    }

    public static Expression expression(String option, String source) {
        try {
            return Expression.parse(source);
        } catch (ClassAdException bad) {
            throw new InputException(option + ": " + bad.getMessage());
        }
    }

    public static ClassAd attributes(String option, List<String> assignments) {
        ClassAd ad = new ClassAd();
        for (String assignment : assignments) {
            Matcher parts = ATTRIBUTE.matcher(assignment);
            if (!parts.matches()) {
                throw new InputException(option + ": " + Field.quote(assignment) + " is not NAME=EXPRESSION");
            }
            ad.put(parts.group(1), expression(option + " " + parts.group(1), parts.group(2)));
        }
        return ad;
    }

    public static List<JobId> ids(List<String> words) {
        return words.stream()
                .flatMap(word -> Stream.of(word.split(",", -1)))
                .map(JobId::parse)
                .toList();
    }

    public static long amount(String option, String resource, String text) {
        try {
            long amount = Quantities.toUnits(resource, Quantities.parse(text));
            if (amount > 1L << (resource.equals(Resources.CPU) ? 40 : 50)) {
                throw new IllegalArgumentException(text + " is too large");
            }
            return amount;
        } catch (IllegalArgumentException bad) {
            throw new InputException(option + ": " + bad.getMessage());
        }
    }
}
