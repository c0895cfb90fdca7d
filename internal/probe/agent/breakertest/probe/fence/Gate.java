package breakertest.probe.fence;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Lets a connection through, leads it to a stand-in, or refuses it. */
final class Gate extends Hooks {
    /** An app may take its hosts from the requests that it gets. */
    private static final int MAX_REFUSED_ADDRESSES = 1000;
    private static final String FURTHER_ADDRESSES = "*:*";
    private static final String CHECKED_HOST = "fence.invalid";
    private static final int CHECK_TIMEOUT_MILLIS = 1000;

    private final Instrumentation instrumentation;
    private final Rules rules;
    private final Names names;
    private final Netty netty;
    private final List<X509Certificate> certificates = new ArrayList<>();
    private final Set<Integer> ownPorts = ConcurrentHashMap.newKeySet();
    private final Map<String, Long> refusals = new TreeMap<>();

    Gate(Properties settings, Instrumentation instrumentation) throws CertificateException {
        this.instrumentation = instrumentation;
        rules = new Rules(settings);
        names = new Names(rules);
        netty = new Netty(instrumentation);
        byte[] pem = settings.getProperty("fence.trust", "").getBytes(StandardCharsets.US_ASCII);
        if (pem.length > 0) {
            certificates.add((X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(pem)));
        }
    }

    void open() throws IOException, ClassNotFoundException, UnmodifiableClassException {
        install();
        Patch.applyToJdk(instrumentation, !certificates.isEmpty());
        names.learnOwnName();
        netty.switchNativeTransportOff();
        check();
    }

    /** A JDK may have the patched methods and yet connect by others. Were it so, port 0 on loopback leads nowhere. */
    private void check() throws IOException {
        InetSocketAddress nowhere = new InetSocketAddress(names.addresses(CHECKED_HOST)[0], 0);
        try (Socket plain = new Socket(Proxy.NO_PROXY); SocketChannel channel = SocketChannel.open()) {
            for (Socket socket : List.of(plain, channel.socket())) {
                try {
                    socket.connect(nowhere, CHECK_TIMEOUT_MILLIS);
                } catch (IOException e) {
                    // Only the list of refusals tells whose refusal this is.
                }
                synchronized (refusals) {
                    if (refusals.remove(CHECKED_HOST.concat(":0")) == null) {
                        throw new IOException("its sockets go round the fence");
                    }
                }
            }
        }
    }

    @Override
    protected InetSocketAddress route(InetAddress address, int port) throws IOException {
        List<String> hosts = names.hostsOf(address);
        for (String host : hosts) {
            InetSocketAddress target = rules.find(host, port);
            if (target == Rules.AS_IT_IS) {
                return new InetSocketAddress(names.isMadeUp(address) ? names.real(host)[0] : address, port);
            }
            if (target != null) {
                return new InetSocketAddress(names.real(target.getHostString())[0], target.getPort());
            }
        }
        if (ownPorts.contains(port) && isThisMachine(address)) {
            return new InetSocketAddress(address, port);
        }
        throw refuse(hosts.get(0), port);
    }

    private boolean isThisMachine(InetAddress address) throws IOException {
        return !names.isMadeUp(address)
                && (address.isLoopbackAddress() || address.isAnyLocalAddress() || NetworkInterface.getByInetAddress(address) != null);
    }

    private ConnectException refuse(String host, int port) {
        String address = String.join(":", host.contains(":") ? String.join("", "[", host, "]") : host, Integer.toString(port));
        synchronized (refusals) {
            String key = refusals.size() < MAX_REFUSED_ADDRESSES || refusals.containsKey(address) ? address : FURTHER_ADDRESSES;
            refusals.put(key, refusals.getOrDefault(key, 0L) + 1);
        }
        return new ConnectException(String.join(" ", "Connection refused by the breakertest fence:", address, "is neither a mock nor a real service"));
    }

    Map<String, Long> refusals() {
        synchronized (refusals) {
            return new TreeMap<>(refusals);
        }
    }

    boolean nativeTransportOff() {
        return netty.hasNativeTransport();
    }

    @Override
    protected void bound(int port) {
        ownPorts.add(port);
    }

    @Override
    protected InetAddress[] addresses(String name) throws UnknownHostException {
        return names.addresses(name);
    }

    @Override
    protected String name(InetAddress address) {
        return names.hostsOf(address).get(0);
    }

    @Override
    protected Collection<X509Certificate> trusted(Collection<X509Certificate> own) {
        List<X509Certificate> all = new ArrayList<>(certificates);
        if (own != null) {
            all.addAll(own);
        }
        return all;
    }

    @Override
    protected void loadingNetty(ClassLoader loader, String className) {
        netty.loading(loader, className);
    }
}
