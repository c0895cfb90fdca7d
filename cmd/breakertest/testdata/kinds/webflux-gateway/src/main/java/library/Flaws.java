package library;

import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.GlobalFilter;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.core.Ordered;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

@RestController
@Profile("flawed")
class Flaws {
    @GetMapping("/reading-room")
    String readingRoom() {
        return "Nothing new today";
    }

    @Bean
    Optimist optimist() {
        return new Optimist();
    }

    /** Lies inside one route's breaker and makes every status 200, which no setting shows. */
    static class Optimist implements GlobalFilter, Ordered {
        @Override
        public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
            if (!exchange.getRequest().getPath().value().startsWith("/swallowed")) {
                return chain.filter(exchange);
            }
            return chain.filter(exchange).doOnSuccess(done -> exchange.getResponse().setStatusCode(HttpStatus.OK));
        }

        @Override
        public int getOrder() {
            return 100;
        }
    }
}
