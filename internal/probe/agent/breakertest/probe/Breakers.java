package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Listens to every breaker of the app, from the moment that it is made. */
final class Breakers {
    record Reading(Object state, float failureRate, float slowCallRate, float failureRateThreshold, float slowCallRateThreshold,
            int calls, int failed, int slow, long rejected) {}

    /** One of Resilience4j's breakers. */
    static final class Watched {
        final Object breaker;
        volatile boolean called;

        Watched(Object breaker) {
            this.breaker = breaker;
        }

        Reading read() {
            Object state = call(breaker, "getState"), metrics = call(breaker, "getMetrics"), config = call(breaker, "getCircuitBreakerConfig");
            return new Reading(state, call(metrics, "getFailureRate"), call(metrics, "getSlowCallRate"),
                    call(config, "getFailureRateThreshold"), call(config, "getSlowCallRateThreshold"),
                    call(metrics, "getNumberOfBufferedCalls"), call(metrics, "getNumberOfFailedCalls"),
                    call(metrics, "getNumberOfSlowCalls"), call(metrics, "getNumberOfNotPermittedCalls"));
        }
    }

    static final String REGISTRY = "io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry";
    private static final String BREAKER = "io.github.resilience4j.circuitbreaker.CircuitBreaker";
    private static final Duration UNTIL_RESET = Duration.ofDays(365);

    private final Events events;
    private final Class<?> consumer;
    private final Set<Object> registries = new LinkedHashSet<>();
    /** Those that are in no registry. */
    private final Set<Object> loose = new LinkedHashSet<>();
    private final Map<Object, Watched> watched = new IdentityHashMap<>();
    private boolean heldOpen;

    Breakers(Spring spring, Events events) {
        this.events = events;
        consumer = spring.type("io.github.resilience4j.core.EventConsumer");
        Class<?> registryType = spring.type(REGISTRY), breakerType = spring.type(BREAKER);
        if (registryType == null) {
            return;
        }
        CloudFactory.all(spring).forEach(factory -> registries.add(factory.registry()));
        registries.addAll(spring.beans(REGISTRY));
        loose.addAll(spring.beans(BREAKER));
        for (Object bean : spring.ownBeans()) {
            List<Object> parts = Reflect.parts(spring.target(bean));
            parts.stream().filter(registryType::isInstance).forEach(registries::add);
            parts.stream().filter(breakerType::isInstance).forEach(loose::add);
        }
        for (Object registry : registries) {
            // A registry announces a breaker before it hands it to anyone.
            Object publisher = call(registry, "getEventPublisher");
            call(publisher, "onEntryAdded", Reflect.listener(consumer, (method, args) -> watch(call(args[0], "getAddedEntry"))));
            call(publisher, "onEntryReplaced", Reflect.listener(consumer, (method, args) -> watch(call(args[0], "getNewEntry"))));
        }
        all();
    }

    private synchronized Watched watch(Object breaker) {
        Watched known = watched.get(breaker);
        if (known != null) {
            return known;
        }
        Watched added = new Watched(breaker);
        watched.put(breaker, added);
        String name = call(breaker, "getName");
        Object publisher = call(breaker, "getEventPublisher");
        call(publisher, "onEvent", Reflect.listener(consumer, (method, args) -> {
            if (!added.called) {
                added.called = !Reflect.is(args[0], "CircuitBreakerOnStateTransitionEvent");
            }
            events.add(name, args[0]);
        }));
        if (heldOpen) {
            holdOpen(breaker);
        }
        return added;
    }

    private List<Watched> all() {
        List<Object> breakers = new ArrayList<>();
        registries.forEach(registry -> breakers.addAll(Reflect.list(registry, "getAllCircuitBreakers")));
        breakers.addAll(loose);
        return breakers.stream().distinct().map(this::watch).toList();
    }

    /** Where two registries have a name, the breaker that has been called stands for it. */
    Map<String, Watched> byName() {
        Map<String, Watched> named = new TreeMap<>();
        all().forEach(w -> named.merge(call(w.breaker, "getName"), w, (first, next) -> next.called && !first.called ? next : first));
        return named;
    }

    /** Resilience4j's own reset would leave the timer of an automatic transition running. */
    synchronized void reset() {
        heldOpen = false;
        all().forEach(w -> call(w.breaker, "transitionToClosedState"));
    }

    synchronized void forceOpen() {
        List<Watched> existing = all();
        heldOpen = true;
        existing.forEach(w -> holdOpen(w.breaker));
    }

    /** In FORCED_OPEN, a breaker would publish none of its rejections. */
    private static void holdOpen(Object breaker) {
        call(breaker, "transitionToOpenStateFor", UNTIL_RESET);
    }
}
