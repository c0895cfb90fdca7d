package shop;

import static org.springframework.web.reactive.function.server.RequestPredicates.path;

import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;

@SpringBootApplication
public class ShopGateway {
  public static void main(String[] args) {
    SpringApplication.run(ShopGateway.class, args);
  }

  @Bean
  SecurityWebFilterChain security(ServerHttpSecurity http) {
    return http.csrf(csrf -> csrf.disable())
        .authorizeExchange(paths -> paths.pathMatchers("/manage/**").permitAll().anyExchange().authenticated())
        .oauth2ResourceServer(server -> server.opaqueToken(token -> {}))
        .build();
  }

  @Bean
  RouterFunction<ServerResponse> fallback() {
    return RouterFunctions.route(path("/unavailable"),
        request -> ServerResponse.status(503).bodyValue(Map.of("error", "The shop is closed for a moment")));
  }
}
