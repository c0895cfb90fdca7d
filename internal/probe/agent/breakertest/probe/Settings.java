package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** What is in force for one name. */
record Settings(String name, Object windowType, int windowSize, int minimumCalls, int probes,
        float failureRate, float slowCallRate, Duration slowCallDuration,
        Duration waitInOpen, Duration maxWait, double backoffMultiplier, double randomFactor, boolean oddWait,
        boolean automaticTransition, Duration maxWaitInHalfOpen, boolean writableStackTrace,
        List<String> recordExceptions, List<String> ignoreExceptions, Map<String, String> bookings,
        Duration timeLimit, boolean cancelRunningFuture, int maxConcurrentCalls, Duration bulkheadWait) {

    static Settings of(String name, Object config, Limits limits, Bookings bookings) {
        Wait wait = Wait.of(call(config, "getWaitIntervalFunctionInOpenState"));
        return new Settings(name, call(config, "getSlidingWindowType"), call(config, "getSlidingWindowSize"),
                call(config, "getMinimumNumberOfCalls"), call(config, "getPermittedNumberOfCallsInHalfOpenState"),
                call(config, "getFailureRateThreshold"), call(config, "getSlowCallRateThreshold"), call(config, "getSlowCallDurationThreshold"),
                Duration.ofMillis(wait.first()), Duration.ofMillis(wait.max()), wait.multiplier(), wait.randomFactor(), wait.odd(),
                call(config, "isAutomaticTransitionFromOpenToHalfOpenEnabled"), call(config, "getMaxWaitDurationInHalfOpenState"),
                call(config, "isWritableStackTraceEnabled"), classes(config, "recordExceptions"), classes(config, "ignoreExceptions"),
                bookings.of(config), limits.timeLimit(), limits.cancelRunningFuture(), limits.maxConcurrentCalls(), limits.bulkheadWait());
    }

    Settings named(String other) {
        return new Settings(other, windowType, windowSize, minimumCalls, probes, failureRate, slowCallRate, slowCallDuration,
                waitInOpen, maxWait, backoffMultiplier, randomFactor, oddWait, automaticTransition, maxWaitInHalfOpen, writableStackTrace,
                recordExceptions, ignoreExceptions, bookings, timeLimit, cancelRunningFuture, maxConcurrentCalls, bulkheadWait);
    }

    private static List<String> classes(Object config, String field) {
        Class<?>[] classes = Reflect.field(config, field);
        return classes == null ? null : Arrays.stream(classes).map(Class::getName).toList();
    }
}
