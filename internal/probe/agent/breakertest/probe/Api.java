package breakertest.probe;

import breakertest.probe.fence.Fence;
import java.lang.instrument.Instrumentation;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The calls of the Go client. Each record here and in the classes behind it mirrors the Go struct of its name. */
final class Api {
    record Status(boolean ready, String blind, String unfenced, boolean nativeTransportOff, Duration compiling) {}

    record Refusal(String address, long count) {}

    private final Instrumentation instrumentation;

    Api(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    Object answer(String call, String argument) {
        switch (call) {
            case "GET /status":
                return new Status(Startup.subject() != null, Startup.problem(), Fence.problem(), Fence.nativeTransportOff(), compiling());
            case "GET /clock":
                return System.nanoTime();
            case "GET /wall-clock":
                return Duration.between(Instant.EPOCH, Instant.now()).toNanos();
            case "GET /app":
                return subject().describe();
            case "GET /bodies":
                return Bodies.of(subject().spring, instrumentation.getAllLoadedClasses());
            case "GET /property":
                return subject().spring.property(argument);
            case "POST /drain":
                // A refusal may be the reason why an app does not start.
                return Startup.subject() == null ? new Subject.News(null, null, 0, null, 0, refusals()) : subject().drain();
            case "POST /reset":
                return subject().reset();
            case "POST /force-open":
                subject().forceOpen();
                return Map.of();
            default:
                throw new IllegalArgumentException("there is no call " + call);
        }
    }

    private static Subject subject() {
        Subject subject = Startup.subject();
        if (subject == null) {
            throw new IllegalStateException("the app has not started");
        }
        // The app's code is about to run on this thread.
        Thread.currentThread().setContextClassLoader(subject.spring.loader());
        return subject;
    }

    static List<Refusal> refusals() {
        return new TreeMap<>(Fence.refusals()).entrySet().stream().map(e -> new Refusal(e.getKey(), e.getValue())).toList();
    }

    /** Names the place in the probe too, as a failure here means a version of Spring that it does not know. */
    static String explain(Throwable e) {
        return e + Arrays.stream(e.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("breakertest.probe.") && !frame.getClassName().endsWith(".Reflect"))
                .findFirst().map(frame -> " (" + frame.getFileName() + ":" + frame.getLineNumber() + ")").orElse("");
    }

    /** Waits for the app to be ready, so as to load none of the JDK's management classes before the app has set them up. */
    private static Duration compiling() {
        CompilationMXBean compiler = Startup.subject() == null ? null : ManagementFactory.getCompilationMXBean();
        return compiler == null || !compiler.isCompilationTimeMonitoringSupported() ? null : Duration.ofMillis(compiler.getTotalCompilationTime());
    }
}
