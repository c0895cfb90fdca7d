package breakertest.probe.fence;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.security.Security;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/**
 * Decides every connection that the app opens. Calls to {@link Hooks} are added to a few classes of the JDK, and
 * {@link Gate} answers them. This package runs before the app does, so it keeps clear of lambdas and of + on strings,
 * which are slow to link.
 */
public final class Fence {
    static final String HOOKS = "breakertest/probe/fence/Hooks";

    /** These would hand the app's traffic to a proxy, or to sockets of Java 17 that go round the fence. */
    private static final String[] WAYS_ROUND = {
        "http.proxyHost", "https.proxyHost", "proxyHost", "socksProxyHost",
        "jdk.net.usePlainSocketImpl", "jdk.net.usePlainDatagramSocketImpl",
    };

    private static volatile String problem = "the probe has not installed its fence";
    private static volatile Gate gate;

    private Fence() {}

    public static void install(Properties settings, Instrumentation instrumentation) {
        try {
            defineHooks(instrumentation);
            Gate installing = new Gate(settings, instrumentation);
            for (String property : WAYS_ROUND) {
                System.clearProperty(property);
            }
            // A container's name has no address until the container is up.
            Security.setProperty("networkaddress.cache.negative.ttl", "0");
            installing.open();
            gate = installing;
            problem = null;
        } catch (Throwable e) {
            problem = "the fence could not be put up on Java " + System.getProperty("java.version") + ": " + e;
        }
    }

    /**
     * Gives the hooks to the boot class loader, where the JDK's classes can see them. Adding a jar to its class path
     * would switch class data sharing off.
     */
    private static void defineHooks(Instrumentation instrumentation) throws ReflectiveOperationException, IOException {
        Module base = Object.class.getModule();
        Map<String, Set<Module>> exports = Map.of("jdk.internal.access", Set.of(Fence.class.getModule()));
        instrumentation.redefineModule(base, Set.of(), exports, Map.of(), Set.of(), Map.of());
        Object access = Class.forName("jdk.internal.access.SharedSecrets").getMethod("getJavaLangAccess").invoke(null);
        Class<?> hooks = (Class<?>) Class.forName("jdk.internal.access.JavaLangAccess")
                .getMethod("defineClass", ClassLoader.class, String.class, byte[].class, ProtectionDomain.class, String.class)
                .invoke(access, null, HOOKS, bytesOf(Fence.class.getModule(), HOOKS), null, null);
        instrumentation.redefineModule(base, Set.of(hooks.getModule()), Map.of(), Map.of(), Set.of(), Map.of());
    }

    static byte[] bytesOf(Module module, String internalName) throws IOException {
        try (InputStream in = module.getResourceAsStream(internalName.concat(".class"))) {
            if (in == null) {
                throw new IOException("it has no class " + internalName);
            }
            return in.readAllBytes();
        }
    }

    /** Why the app is not fenced in, or null if it is. */
    public static String problem() {
        return problem;
    }

    /** The number of attempts for each "host:port" that was refused. */
    public static Map<String, Long> refusals() {
        return gate == null ? Map.of() : gate.refusals();
    }

    /** Whether the app would have used Netty's native transport. */
    public static boolean nativeTransportOff() {
        return gate != null && gate.nativeTransportOff();
    }
}
