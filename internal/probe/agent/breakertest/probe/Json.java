package breakertest.probe;

import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;

/** Writes values as the Go client reads them: a record as an object without its nulls, a duration as nanoseconds. */
final class Json {
    private static final Duration LONGEST = Duration.ofNanos(Long.MAX_VALUE);
    private static final ClassValue<Method[]> COMPONENTS = new ClassValue<>() {
        @Override
        protected Method[] computeValue(Class<?> type) {
            Method[] accessors = Arrays.stream(type.getRecordComponents()).map(RecordComponent::getAccessor).toArray(Method[]::new);
            Method.setAccessible(accessors, true);
            return accessors;
        }
    };

    private final StringBuilder out = new StringBuilder();

    private Json() {}

    static String of(Object value) {
        Json json = new Json();
        json.write(value);
        return json.out.toString();
    }

    private void write(Object value) {
        if (value == null || value instanceof Number || value instanceof Boolean) {
            out.append(value);
        } else if (value instanceof Duration duration) {
            out.append(duration.compareTo(LONGEST) < 0 ? duration.toNanos() : Long.MAX_VALUE);
        } else if (value instanceof Iterable<?> items) {
            out.append('[');
            for (Object item : items) {
                separate();
                write(item);
            }
            out.append(']');
        } else if (value instanceof Map<?, ?> map) {
            out.append('{');
            map.forEach((key, item) -> member(key.toString(), item));
            out.append('}');
        } else if (value instanceof Record) {
            out.append('{');
            for (Method component : COMPONENTS.get(value.getClass())) {
                try {
                    member(component.getName(), component.invoke(value));
                } catch (ReflectiveOperationException e) {
                    throw new IllegalStateException(e);
                }
            }
            out.append('}');
        } else {
            quote(value.toString());
        }
    }

    private void member(String key, Object value) {
        if (value != null) {
            separate();
            quote(key);
            out.append(':');
            write(value);
        }
    }

    private void separate() {
        char last = out.charAt(out.length() - 1);
        if (last != '[' && last != '{') {
            out.append(',');
        }
    }

    private void quote(String text) {
        out.append('"');
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ') {
                out.append(String.format("\\u%04x", (int) c));
            } else if (c == '"' || c == '\\') {
                out.append('\\').append(c);
            } else {
                out.append(c);
            }
        }
        out.append('"');
    }
}
