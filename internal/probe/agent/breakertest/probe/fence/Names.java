package breakertest.probe.fence;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The app's name service. Only allowed names are really looked up. Any other gets a made-up address, by which the
 * gate knows it again. Those are on loopback, so that they lead off the machine by no path at all.
 */
final class Names {
    private static final byte MADE_UP_NET = 77;
    private static final int MAX_MADE_UP = 0xfffe;

    private final Rules rules;
    private final Map<String, Integer> numbers = new HashMap<>();
    /** Some clients keep only the number of an address, so the names that led to each are kept here. */
    private final Map<InetAddress, CopyOnWriteArrayList<String>> given = new ConcurrentHashMap<>();
    private final ThreadLocal<Boolean> askingJdk = new ThreadLocal<>();
    private volatile String ownName;
    private volatile Thread learner;

    Names(Rules rules) {
        this.rules = rules;
    }

    /** The JDK tells the machine's name only by looking it up. */
    void learnOwnName() throws UnknownHostException {
        learner = Thread.currentThread();
        try {
            InetAddress.getLocalHost();
        } finally {
            learner = null;
        }
    }

    /** The addresses of a name, or null if the JDK is to look it up. */
    InetAddress[] addresses(String name) throws UnknownHostException {
        String host = Rules.canonical(name);
        if (askingJdk.get() != null) {
            return null;
        }
        if (host.equals(Rules.LOCALHOST)) {
            return real(host);
        }
        if (learner == Thread.currentThread()) {
            ownName = host;
        }
        if (rules.allowsSomePortOf(host)) {
            try {
                return remember(host, real(name));
            } catch (UnknownHostException e) {
                // Another of its ports may be redirected. For an allowed one, the gate asks again.
            }
        }
        if (host.equals(ownName)) {
            return new InetAddress[] {InetAddress.getByAddress(name, InetAddress.getLoopbackAddress().getAddress())};
        }
        return madeUp(name, host);
    }

    InetAddress[] real(String name) throws UnknownHostException {
        askingJdk.set(true);
        try {
            return InetAddress.getAllByName(name);
        } finally {
            askingJdk.remove();
        }
    }

    /** Once the numbers have run out, names share the last, and are known only while their address bears them. */
    private synchronized InetAddress[] madeUp(String name, String host) throws UnknownHostException {
        int number = numbers.getOrDefault(host, numbers.size() + 1);
        InetAddress[] addresses = {InetAddress.getByAddress(name, new byte[] {127, MADE_UP_NET, (byte) (number >> 8), (byte) number})};
        if (number < MAX_MADE_UP) {
            numbers.put(host, number);
            remember(host, addresses);
        }
        return addresses;
    }

    private InetAddress[] remember(String host, InetAddress[] addresses) {
        for (InetAddress address : addresses) {
            given.putIfAbsent(address, new CopyOnWriteArrayList<>());
            given.get(address).addIfAbsent(host);
        }
        return addresses;
    }

    boolean isMadeUp(InetAddress address) {
        byte[] bytes = address.getAddress();
        return bytes.length == 4 && bytes[0] == 127 && bytes[1] == MADE_UP_NET;
    }

    /** The canonical hosts that the app may mean by an address, the likeliest first. */
    List<String> hostsOf(InetAddress address) {
        List<String> hosts = new ArrayList<>();
        // Unlike getHostName, this looks nothing up.
        String text = address.toString();
        String name = text.substring(0, text.lastIndexOf('/'));
        String number = Rules.canonical(address.getHostAddress());
        if (!name.isEmpty()) {
            hosts.add(Rules.canonical(name));
        }
        if (!isMadeUp(address)) {
            hosts.add(number);
        }
        List<String> known = given.get(address);
        if (known != null) {
            hosts.addAll(known);
        }
        return hosts.isEmpty() ? List.of(number) : hosts;
    }
}
