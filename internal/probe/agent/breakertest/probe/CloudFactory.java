package breakertest.probe;

import static breakertest.probe.Reflect.call;
import static breakertest.probe.Reflect.field;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** One of Spring Cloud's two Resilience4j factories, which the gateways and Feign use too. */
record CloudFactory(Spring spring, Object bean, boolean reactive) {
    private static final String PACKAGE = "org.springframework.cloud.circuitbreaker.resilience4j.";

    /** The one that suits the app's web stack comes first. */
    static List<CloudFactory> all(Spring spring) {
        List<CloudFactory> all = new ArrayList<>();
        for (boolean reactive : new boolean[] {!spring.servlet(), spring.servlet()}) {
            spring.beans(PACKAGE + (reactive ? "Reactive" : "") + "Resilience4JCircuitBreakerFactory")
                    .forEach(bean -> all.add(new CloudFactory(spring, bean, reactive)));
        }
        return all;
    }

    Object registry() {
        return field(bean, "circuitBreakerRegistry");
    }

    boolean holds(Object breaker) {
        return Reflect.list(registry(), "getAllCircuitBreakers").contains(breaker);
    }

    /** The names that it was asked for, or that a customizer configured. */
    Set<String> names() {
        return Reflect.<Map<String, ?>>call(bean, "getConfigurations").keySet();
    }

    /** What a call through this factory meets, whether or not the breaker exists yet. */
    Settings settings(String name, Bookings bookings) {
        Optional<Object> existing = call(registry(), "find", name);
        String group = existing.map(breaker -> Reflect.<Map<String, String>>call(breaker, "getTags").get("group")).orElse(name);
        // The order in which a factory looks for configs varies with its version, so a copy of it is left to choose.
        Object made = group.equals(name) ? call(copy(), "create", name) : call(copy(), "create", name, group);
        Object plan = Reflect.is(made, "ObservedCircuitBreaker") ? field(made, "delegate") : made;
        Object config = Limits.configOf(registry(), name, "getCircuitBreakerConfig", () -> field(plan, "circuitBreakerConfig"));
        return Settings.of(name, config, Limits.of(timeLimiter(plan, name, group), bulkhead(field(plan, "bulkheadProvider"), group)), bookings);
    }

    /** Has maps and sets of its own, as a factory remembers each name that it is asked for. */
    private Object copy() {
        Object copy = spring.allocate(bean.getClass());
        for (Field field : Reflect.fields(bean.getClass())) {
            Object value = Reflect.read(field, bean);
            if (value instanceof Map<?, ?> map && field.getType().isAssignableFrom(ConcurrentHashMap.class)) {
                value = new ConcurrentHashMap<>(map);
            } else if (value instanceof Set<?> set && field.getType() == Set.class) {
                value = new HashSet<>(set);
            }
            try {
                field.set(copy, value);
            } catch (IllegalAccessException e) {
                throw new IllegalStateException(e);
            }
        }
        return copy;
    }

    private Object timeLimiter(Object plan, String name, String group) {
        // With no thread pool, a blocking call runs on its caller's thread, where nothing cuts it off.
        if (Boolean.TRUE.equals(field(plan, "disableTimeLimiter")) || !reactive && field(plan, "executorService") == null) {
            return null;
        }
        Object registry = field(plan, "timeLimiterRegistry");
        return Limits.configOf(registry, name, "getTimeLimiterConfig",
                () -> Limits.configOf(registry, group, "getTimeLimiterConfig", () -> field(plan, "timeLimiterConfig")));
    }

    private Object bulkhead(Object provider, String group) {
        if (provider == null) {
            return null;
        }
        boolean semaphore = reactive || usesSemaphore(provider, group);
        return Limits.configOf(field(provider, semaphore ? "bulkheadRegistry" : "threadPoolBulkheadRegistry"), group, "getBulkheadConfig",
                () -> call(bulkheadConfigs(provider, group), semaphore ? "getBulkheadConfig" : "getThreadPoolBulkheadConfig"));
    }

    private static boolean usesSemaphore(Object provider, String group) {
        if (Reflect.has(provider, "useSemaphoreBulkhead")) {
            return call(provider, "useSemaphoreBulkhead", group);
        }
        return Boolean.TRUE.equals(field(provider, "semaphoreDefaultBulkhead"))
                || holds(field(provider, "bulkheadRegistry"), group) && !holds(field(provider, "threadPoolBulkheadRegistry"), group);
    }

    private static boolean holds(Object registry, String name) {
        return Reflect.<Optional<?>>call(registry, "find", name).isPresent();
    }

    private static Object bulkheadConfigs(Object provider, String group) {
        Object customized = Reflect.<Map<String, ?>>field(provider, "configurations").get(group);
        if (customized != null) {
            return customized;
        }
        return Reflect.has(provider, "getConfiguration")
                ? call(provider, "getConfiguration", group)
                : Reflect.<Function<String, ?>>field(provider, "defaultConfiguration").apply(group);
    }
}
