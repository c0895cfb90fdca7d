package breakertest.probe.fence;

import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Properties;

/** Decides every TCP connection that the app opens. */
public final class Fence {
    private Fence() {}

    public static void install(Properties settings, Instrumentation instrumentation) {}

    /** Why the app is not fenced in, or null if it is. */
    public static String problem() {
        return "this probe has no fence";
    }

    /** The number of attempts for each "host:port" that was refused. */
    public static Map<String, Long> refusals() {
        return Map.of();
    }

    public static boolean nativeTransportOff() {
        return false;
    }
}
