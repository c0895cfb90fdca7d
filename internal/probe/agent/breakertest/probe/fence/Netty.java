package breakertest.probe.fence;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.Set;

/**
 * Makes Netty, and any shaded copy of it, use the JDK's sockets and name service. While a transformer is registered the
 * JVM reads each archived class from its jar again, so this one is only there while Netty's resolver is being loaded.
 */
final class Netty implements ClassFileTransformer {
    private static final String NO_NATIVE = "transport.noNative";

    private final Instrumentation instrumentation;
    private final Set<String> awaited = new HashSet<>();
    private volatile boolean nativeTransport;

    Netty(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    void switchNativeTransportOff() {
        System.setProperty("io.netty." + NO_NATIVE, "true");
    }

    boolean hasNativeTransport() {
        return nativeTransport;
    }

    void loading(ClassLoader loader, String className) {
        int channel = className.lastIndexOf(".channel.");
        if (channel < 0) {
            await(className.replace('.', '/'));
            return;
        }
        String root = className.substring(0, channel + 1);
        System.setProperty(root.concat(NO_NATIVE), "true");
        if (!nativeTransport && loader.getResource(library(root)) != null) {
            nativeTransport = true;
        }
    }

    /** The file of this machine's native transport, for a Netty in the given package. */
    private static String library(String root) {
        String shading = root.substring(0, Math.max(0, root.length() - "io.netty.".length())).replace("_", "_1").replace('.', '_');
        boolean mac = System.getProperty("os.name").startsWith("Mac");
        return String.join("", "META-INF/native/lib", shading, "netty_transport_native_", mac ? "kqueue_" : "epoll_",
                System.getProperty("os.arch").equals("aarch64") ? "aarch_64" : "x86_64", mac ? ".jnilib" : ".so");
    }

    private synchronized void await(String name) {
        if (awaited.isEmpty()) {
            instrumentation.addTransformer(this);
        }
        awaited.add(name);
    }

    private synchronized boolean arrived(String name) {
        boolean wasAwaited = awaited.remove(name);
        if (wasAwaited && awaited.isEmpty()) {
            instrumentation.removeTransformer(this);
        }
        return wasAwaited;
    }

    /** A resolver that the patches do not fit stays as it is, and the gate refuses its queries. */
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        return arrived(name) ? Patch.applyToNettyResolver(bytes) : null;
    }
}
