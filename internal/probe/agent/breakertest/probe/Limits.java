package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;

/** The time limiter and the bulkhead that a breaker's calls pass. */
record Limits(Duration timeLimit, boolean cancelRunningFuture, int maxConcurrentCalls, Duration bulkheadWait) {
    static final Limits NONE = of(null, null);

    /** Takes Resilience4j's configs, or null for what the calls do not pass. */
    static Limits of(Object timeLimiter, Object bulkhead) {
        Duration limit = timeLimiter == null ? null : call(timeLimiter, "getTimeoutDuration");
        boolean cancels = timeLimiter != null && Reflect.<Boolean>call(timeLimiter, "shouldCancelRunningFuture");
        if (bulkhead == null) {
            return new Limits(limit, cancels, 0, null);
        }
        if (Reflect.is(bulkhead, "ThreadPoolBulkheadConfig")) {
            int admitted = Reflect.<Integer>call(bulkhead, "getMaxThreadPoolSize") + Reflect.<Integer>call(bulkhead, "getQueueCapacity");
            return new Limits(limit, cancels, admitted, null);
        }
        return new Limits(limit, cancels, call(bulkhead, "getMaxConcurrentCalls"), call(bulkhead, "getMaxWaitDuration"));
    }

    /** The config of a registry's entry, which is not made if it is missing. */
    static Object configOf(Object registry, String name, String getter, Supplier<Object> otherwise) {
        return Reflect.<Optional<Object>>call(registry, "find", name).map(entry -> Reflect.<Object>call(entry, getter)).orElseGet(otherwise);
    }
}
