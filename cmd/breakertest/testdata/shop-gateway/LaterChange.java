package shop;

import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import io.github.resilience4j.timelimiter.TimeLimiterConfig;
import java.time.Duration;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.cloud.circuitbreaker.resilience4j.ReactiveResilience4JCircuitBreakerFactory;
import org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JConfigBuilder;
import org.springframework.cloud.client.circuitbreaker.Customizer;
import org.springframework.cloud.gateway.route.RouteLocator;
import org.springframework.cloud.gateway.route.builder.RouteLocatorBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** The adoption test adds this to the sources once the scenarios have been generated. */
@Configuration
class LaterChange {
  @Bean
  @Profile("java-route")
  RouteLocator javaRoutes(RouteLocatorBuilder builder, @Value("${shop.stock-url:http://localhost:8083}") String stock) {
    return builder.routes()
        .route("stock", route -> route.path("/shop/stock/**").uri(stock))
        .build();
  }

  /** Silently wins over timelimiter.configs.default. */
  @Bean
  Customizer<ReactiveResilience4JCircuitBreakerFactory> javaLimit() {
    return factory -> factory.configureDefault(id -> new Resilience4JConfigBuilder(id)
        .circuitBreakerConfig(CircuitBreakerConfig.ofDefaults())
        .timeLimiterConfig(TimeLimiterConfig.custom().timeoutDuration(Duration.ofMillis(700)).build())
        .build());
  }
}
