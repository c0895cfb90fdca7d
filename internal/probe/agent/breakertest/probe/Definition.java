package breakertest.probe;

import java.lang.reflect.Field;
import java.net.URI;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;

/** A predicate or a filter in the expanded notation of Spring's config files. */
record Definition(String name, List<Arg> args) {
    record Arg(String key, String value) {}

    Definition(String name) {
        this(name, new ArrayList<>());
    }

    /** Adds a value, a list or a nested config under a key. What a file could not hold is left out. */
    Definition with(String key, Object value) {
        if (value instanceof Object[] items) {
            with(key, Arrays.asList(items));
        } else if (value instanceof Collection<?> items) {
            List<?> ordered = items instanceof Set ? items.stream().sorted(Comparator.comparing(String::valueOf)).toList() : new ArrayList<>(items);
            for (int i = 0; i < ordered.size(); i++) {
                with(key + "[" + i + "]", ordered.get(i));
            }
        } else if (text(value) != null) {
            args.add(new Arg(key, text(value)));
        } else if (isConfig(value) && !key.contains(".")) {
            withFields(key + ".", value);
        }
        return this;
    }

    Definition withFields(String prefix, Object config) {
        for (Field field : Reflect.fields(config.getClass())) {
            if (!field.isSynthetic() && !field.getName().equals("routeId")) {
                with(prefix + field.getName(), Reflect.read(field, config));
            }
        }
        return this;
    }

    /** The values of an argument, which may be a list. */
    List<String> values(String key) {
        return args.stream().filter(arg -> arg.key().equals(key) || arg.key().startsWith(key + "[")).map(Arg::value).toList();
    }

    static boolean isConfig(Object value) {
        return value != null && value.getClass().getName().endsWith("Config");
    }

    private static String text(Object value) {
        if (value instanceof Enum<?> constant) {
            return constant.name();
        }
        if (value instanceof Class<?> type) {
            return type.getName();
        }
        if (value instanceof Duration duration) {
            return duration.toMillis() + "ms";
        }
        boolean plain = value instanceof CharSequence || value instanceof Number || value instanceof Boolean || value instanceof URI
                || value instanceof Temporal || Reflect.is(value, "HttpMethod") || Reflect.is(value, "DataSize");
        return plain ? value.toString() : null;
    }
}
