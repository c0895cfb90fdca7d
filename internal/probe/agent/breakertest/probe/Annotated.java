package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The breakers that Resilience4j's annotations name. */
final class Annotated {
    private static final String PACKAGE = "io.github.resilience4j.";

    private final Spring spring;
    /** For each breaker, the annotations of each method that it guards, followed by those of the method's class. */
    private final Map<String, List<List<Annotation>>> uses = new TreeMap<>();

    Annotated(Spring spring) {
        this.spring = spring;
        if (aspect("CircuitBreaker") == null) {
            return;
        }
        spring.ownBeans().stream().flatMap(bean -> Reflect.lineage(spring.target(bean).getClass()).stream())
                .distinct().filter(type -> !Spring.isFramework(type)).forEach(this::scan);
    }

    private void scan(Class<?> type) {
        for (Method method : Reflect.declaredMethods(type)) {
            List<Annotation> found = new ArrayList<>(Arrays.asList(method.getAnnotations()));
            found.addAll(Arrays.asList(type.getAnnotations()));
            found.removeIf(annotation -> !annotation.annotationType().getName().startsWith(PACKAGE));
            Annotation breaker = Reflect.annotation(found, "CircuitBreaker");
            // An expression gives its name only at the call.
            if (breaker != null && !method.isSynthetic() && !name(breaker).matches("[#@].*")) {
                uses.computeIfAbsent(name(breaker), name -> new ArrayList<>()).add(found);
            }
        }
    }

    List<String> names() {
        return List.copyOf(uses.keySet());
    }

    Settings settings(String name, Bookings bookings) {
        List<Limits> limits = uses.get(name).stream()
                .map(use -> Limits.of(config(use, "TimeLimiter"), config(use, "Bulkhead"))).distinct().toList();
        // Methods that share a breaker and differ in their limits leave it with none that holds for every call.
        return Settings.of(name, config(uses.get(name).get(0), "CircuitBreaker"), limits.size() == 1 ? limits.get(0) : Limits.NONE, bookings);
    }

    /** The config behind the annotation of a kind, or null if the method has none that works. */
    private Object config(List<Annotation> use, String kind) {
        Annotation annotation = Reflect.annotation(use, kind);
        Object aspect = annotation == null ? null : aspect(kind);
        if (aspect == null) {
            return null;
        }
        boolean pooled = kind.equals("Bulkhead") && call(annotation, "type").toString().equals("THREADPOOL");
        Object registry = Reflect.parts(aspect).stream()
                .filter(part -> Reflect.is(part, (pooled ? "ThreadPool" : "") + kind + "Registry")).findFirst().orElseThrow();
        return Limits.configOf(registry, name(annotation), "get" + kind + "Config", () -> firstConfig(registry, annotation));
    }

    /** What the aspect will make its entry from. Only a version whose annotations can name a config looks for one. */
    private Object firstConfig(Object registry, Annotation annotation) {
        Optional<Object> named = Optional.empty();
        if (Reflect.has(annotation, "configuration")) {
            String key = call(annotation, "configuration");
            named = call(registry, "getConfiguration", key.isEmpty() ? name(annotation) : key);
        }
        return named.orElseGet(() -> call(registry, "getDefaultConfig"));
    }

    /** Null without AspectJ, when the annotations do nothing. */
    private Object aspect(String kind) {
        String name = Character.toLowerCase(kind.charAt(0)) + kind.substring(1) + "Aspect";
        return Reflect.<Boolean>call(spring.context(), "containsBean", name) ? call(spring.context(), "getBean", name) : null;
    }

    private String name(Annotation annotation) {
        return spring.resolve(call(annotation, "name"));
    }
}
