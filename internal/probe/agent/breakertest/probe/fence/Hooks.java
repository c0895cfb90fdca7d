package breakertest.probe.fence;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.SocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;

/** What the patched classes call. It lives in the boot class loader, so it can name no other class of the probe. */
public abstract class Hooks {
    private static volatile Hooks installed;

    protected final void install() {
        installed = this;
    }

    protected abstract InetSocketAddress route(InetAddress address, int port) throws IOException;

    protected abstract void bound(int port);

    /** The addresses of a name, or null to have the JDK look it up. */
    protected abstract InetAddress[] addresses(String name) throws UnknownHostException;

    protected abstract String name(InetAddress address);

    protected abstract Collection<X509Certificate> trusted(Collection<X509Certificate> own);

    protected abstract void loadingNetty(ClassLoader loader, String className);

    public static InetSocketAddress connect(InetAddress address, int port) throws IOException {
        return installed.route(address, port);
    }

    public static SocketAddress send(SocketAddress target) throws IOException {
        return target instanceof InetSocketAddress to && !to.isUnresolved() ? connect(to.getAddress(), to.getPort()) : target;
    }

    public static void bind(InetSocketAddress local) {
        installed.bound(local.getPort());
    }

    public static InetAddress[] lookUp(String name) throws UnknownHostException {
        return installed.addresses(name);
    }

    public static String lookUpName(InetAddress address) {
        return installed.name(address);
    }

    public static InetAddress resolve(String name) throws UnknownHostException {
        return InetAddress.getByName(name);
    }

    public static List<InetAddress> resolveAll(String name) throws UnknownHostException {
        return List.of(InetAddress.getAllByName(name));
    }

    public static List<Proxy> proxies(URI uri) {
        return uri == null ? null : List.of(Proxy.NO_PROXY);
    }

    public static Collection<X509Certificate> trust(Collection<X509Certificate> own) {
        return installed.trusted(own);
    }

    /** The test is made here, since code outside the boot class loader would load classes, and so call this again. */
    public static void load(ClassLoader loader, String className) {
        if (className != null && (className.endsWith(".dns.DnsNameResolver") || className.endsWith(".epoll.Epoll")
                || className.endsWith(".kqueue.KQueue") || className.endsWith(".uring.IoUring"))) {
            installed.loadingNetty(loader, className);
        }
    }
}
