package checkout;

import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig;
import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JCircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.Customizer;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.context.annotation.Bean;

/** No gateway and no actuator. Its breakers come from an annotation, from Feign and from Spring Cloud's factory. */
@SpringBootApplication
@EnableFeignClients
public class CheckoutService {
    public static void main(String[] args) {
        SpringApplication.run(CheckoutService.class, args);
    }

    /** Wins over configs.default in application.yml. */
    @Bean
    Customizer<Resilience4JCircuitBreakerFactory> paymentsBreaker() {
        return factory -> factory.configure(builder -> builder.circuitBreakerConfig(CircuitBreakerConfig.custom()
                .slidingWindowSize(4)
                .minimumNumberOfCalls(4)
                .failureRateThreshold(75)
                .waitDurationInOpenState(Duration.ofSeconds(2))
                .permittedNumberOfCallsInHalfOpenState(2)
                .build()), "payments");
    }
}
