package breakertest.probe;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLDecoder;
import java.security.MessageDigest;
import java.util.Properties;
import java.util.concurrent.Semaphore;

/** As much of HTTP/1.1 as the client uses, since an app's runtime may lack jdk.httpserver. No request has a body. */
final class Server {
    private static final int MAX_HEAD_BYTES = 8192;
    private static final int MAX_CONNECTIONS = 32;
    private static final int STRANGER_TIMEOUT_MILLIS = 10_000;
    private static final String AUTHORIZATION = "Authorization: Bearer ";

    private final Semaphore connections = new Semaphore(MAX_CONNECTIONS);
    private final byte[] token;
    private final Api api;

    private Server(String token, Api api) {
        this.token = token.getBytes(UTF_8);
        this.api = api;
    }

    static void start(Properties settings, Api api) {
        Server server = new Server(required(settings, "token"), api);
        String host = required(settings, "host");
        int port = Integer.parseInt(required(settings, "port"));
        spawn(() -> server.listen(host, port));
    }

    private static String required(Properties settings, String key) {
        String value = settings.getProperty(key, "");
        if (value.isEmpty()) {
            throw new IllegalArgumentException("its settings have no " + key);
        }
        return value;
    }

    private static void spawn(Runnable work) {
        Thread thread = new Thread(work, "breakertest-probe");
        thread.setDaemon(true);
        thread.start();
    }

    private void listen(String host, int port) {
        try (ServerSocket listener = new ServerSocket(port, 0, InetAddress.getByName(host))) {
            while (true) {
                connections.acquire();
                Socket socket = listener.accept();
                spawn(() -> serve(socket));
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            Agent.complain(e);
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(STRANGER_TIMEOUT_MILLIS);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            OutputStream out = new BufferedOutputStream(socket.getOutputStream());
            for (String[] head = readHead(in); head != null; head = readHead(in)) {
                if (!hasToken(head)) {
                    send(out, "401 Unauthorized", "the token is wrong");
                    return;
                }
                // Closing an idle connection would race with the client's next call.
                socket.setSoTimeout(0);
                answer(head[0], out);
            }
        } catch (IOException e) {
            // The client has gone.
        } finally {
            connections.release();
        }
    }

    /** The request line and the headers, or null if they end early or are too long. */
    private static String[] readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        for (int c = in.read(); c >= 0 && head.length() < MAX_HEAD_BYTES; c = in.read()) {
            if (c == '\n' && !head.isEmpty() && head.charAt(head.length() - 1) == '\n') {
                return head.toString().split("\n");
            }
            if (c != '\r') {
                head.append((char) c);
            }
        }
        return null;
    }

    private boolean hasToken(String[] head) {
        for (String line : head) {
            if (line.regionMatches(true, 0, AUTHORIZATION, 0, AUTHORIZATION.length())) {
                return MessageDigest.isEqual(line.substring(AUTHORIZATION.length()).getBytes(ISO_8859_1), token);
            }
        }
        return false;
    }

    private void answer(String requestLine, OutputStream out) throws IOException {
        String status = "200 OK";
        String body;
        try {
            String[] call = requestLine.replaceFirst(" HTTP/1\\.1$", "").split("\\?", 2);
            body = Json.of(api.answer(call[0], call.length > 1 ? URLDecoder.decode(call[1], UTF_8) : ""));
        } catch (Throwable e) {
            status = "500 Internal Server Error";
            body = Api.explain(e);
        }
        send(out, status, body);
    }

    private static void send(OutputStream out, String status, String body) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        out.write(("HTTP/1.1 " + status + "\r\nContent-Length: " + bytes.length + "\r\n\r\n").getBytes(ISO_8859_1));
        out.write(bytes);
        out.flush();
    }
}
