package travel;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Calls the loopback port that a request names, which no file can tell, and goes on whatever happens. */
@Component
class Audit extends OncePerRequestFilter {
    private final HttpClient http = HttpClient.newHttpClient();

    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        int port = request.getIntHeader("X-Audit-Port");
        if (port > 0) {
            var call = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port)).timeout(Duration.ofSeconds(2)).build();
            http.sendAsync(call, BodyHandlers.discarding()).exceptionally(failure -> null).join();
        }
        chain.doFilter(request, response);
    }
}
