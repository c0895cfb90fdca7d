package library;

import java.time.Duration;
import org.springframework.stereotype.Component;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** Calls the loopback port that a request names, which no file can tell, and goes on whatever happens. */
@Component
class Audit implements WebFilter {
    private final WebClient http = WebClient.create();

    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
        String port = exchange.getRequest().getHeaders().getFirst("X-Audit-Port");
        if (port == null) {
            return chain.filter(exchange);
        }
        return http.get().uri("http://127.0.0.1:" + Integer.parseInt(port)).retrieve().toBodilessEntity()
                .timeout(Duration.ofSeconds(2))
                .onErrorComplete()
                .then(chain.filter(exchange));
    }
}
