package checkout;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.Socket;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Connects to the loopback port that a request names, which no file can tell, and goes on whatever happens. */
@Component
class Audit extends OncePerRequestFilter {
    @Override
    protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        int port = request.getIntHeader("X-Audit-Port");
        if (port > 0) {
            try {
                new Socket("127.0.0.1", port).close();
            } catch (IOException failure) {
                logger.warn("The audit failed: " + failure);
            }
        }
        chain.doFilter(request, response);
    }
}
