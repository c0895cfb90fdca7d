package travel;

import static org.springframework.cloud.gateway.server.mvc.filter.BeforeFilterFunctions.stripPrefix;
import static org.springframework.cloud.gateway.server.mvc.filter.BeforeFilterFunctions.uri;
import static org.springframework.cloud.gateway.server.mvc.filter.CircuitBreakerFilterFunctions.circuitBreaker;
import static org.springframework.cloud.gateway.server.mvc.handler.GatewayRouterFunctions.route;
import static org.springframework.cloud.gateway.server.mvc.handler.HandlerFunctions.http;
import static org.springframework.web.servlet.function.RequestPredicates.path;

import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JCircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.Customizer;
import org.springframework.context.annotation.Bean;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.function.RouterFunctions;
import org.springframework.web.servlet.function.ServerResponse;

@SpringBootApplication
public class TravelGateway {
    public static void main(String[] args) {
        SpringApplication.run(TravelGateway.class, args);
    }

    @Bean
    RouterFunction<ServerResponse> flights() {
        return route("flights")
                .route(path("/travel/flights/**"), http())
                .before(uri("http://flights.test:8282"))
                .before(stripPrefix(1))
                .filter(circuitBreaker(breaker -> breaker.setId("flights").setFallbackPath("/grounded").setStatusCodes("500")))
                .build();
    }

    /** This route has no id. */
    @Bean
    RouterFunction<ServerResponse> hotels() {
        return route()
                .GET("/travel/hotels/{id}", http())
                .before(uri("https://hotels.invalid:8443"))
                .filter(circuitBreaker("hotels"))
                .build();
    }

    @Bean
    RouterFunction<ServerResponse> fallback() {
        return RouterFunctions.route(path("/grounded"),
                request -> ServerResponse.status(503).body(Map.of("error", "No flights for a moment")));
    }

    /** Wins over configs.default in application.yml. */
    @Bean
    Customizer<Resilience4JCircuitBreakerFactory> flightsBreaker() {
        return factory -> factory.configure(builder -> builder.circuitBreakerConfig(CircuitBreakerConfig.custom()
                .slidingWindowSize(4)
                .minimumNumberOfCalls(4)
                .failureRateThreshold(75)
                .waitDurationInOpenState(Duration.ofSeconds(2))
                .permittedNumberOfCallsInHalfOpenState(2)
                .build()), "flights");
    }
}
