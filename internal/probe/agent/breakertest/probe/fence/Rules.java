package breakertest.probe.fence;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/** The redirected and the allowed addresses of the probe's settings. */
final class Rules {
    static final String LOCALHOST = "localhost";
    /** The target of an address that is allowed. */
    static final InetSocketAddress AS_IT_IS = InetSocketAddress.createUnresolved("", 0);

    private static final String REDIRECT = "fence.redirect.";
    private static final int ANY_PORT = -1;

    private final Map<String, Map<Integer, InetSocketAddress>> targets = new HashMap<>();
    private final Set<String> allowedHosts = new HashSet<>();

    Rules(Properties settings) {
        for (String address : settings.getProperty("fence.allowed", "").split(" ")) {
            if (!address.isEmpty()) {
                add(address, AS_IT_IS);
                allowedHosts.add(canonical(hostOf(address)));
            }
        }
        for (String key : settings.stringPropertyNames()) {
            if (key.startsWith(REDIRECT)) {
                String to = settings.getProperty(key);
                add(key.substring(REDIRECT.length()), InetSocketAddress.createUnresolved(hostOf(to), portOf(to)));
            }
        }
    }

    private void add(String address, InetSocketAddress target) {
        String host = canonical(hostOf(address));
        targets.putIfAbsent(host, new HashMap<>());
        targets.get(host).putIfAbsent(portOf(address), target);
    }

    /** Where a canonical host's port leads, or null. An exact port wins over any, and then allowed over redirected. */
    InetSocketAddress find(String host, int port) {
        Map<Integer, InetSocketAddress> ports = targets.getOrDefault(host, Map.of());
        return ports.getOrDefault(port, ports.get(ANY_PORT));
    }

    boolean allowsSomePortOf(String host) {
        return allowedHosts.contains(host);
    }

    private static String hostOf(String address) {
        return address.substring(0, address.lastIndexOf(':'));
    }

    private static int portOf(String address) {
        return address.endsWith(":*") ? ANY_PORT : Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
    }

    /** One spelling for each host. */
    static String canonical(String host) {
        String name = host.startsWith("[") ? longForm(host) : host.toLowerCase(Locale.ROOT);
        if (name.endsWith(".")) {
            name = name.substring(0, name.length() - 1);
        }
        return switch (name) {
            case "127.0.0.1", "0.0.0.0", "0:0:0:0:0:0:0:1", "0:0:0:0:0:0:0:0" -> LOCALHOST;
            default -> name;
        };
    }

    /** The JDK never looks up a host in brackets. */
    private static String longForm(String ipv6) {
        try {
            return InetAddress.getByName(ipv6).getHostAddress();
        } catch (UnknownHostException e) {
            return ipv6;
        }
    }
}
