package breakertest.probe;

import static breakertest.probe.Reflect.call;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** Spring Cloud's load balancers, which start at a random instance and keep their place. */
final class Balancers {
    private Balancers() {}

    /** Has each round-robin balancer pick its first instance next, and returns the names of their services. */
    static List<String> rewind(Spring spring) {
        List<String> rewound = new ArrayList<>();
        for (Object factory : spring.beans("org.springframework.cloud.loadbalancer.support.LoadBalancerClientFactory")) {
            for (String service : Reflect.<Collection<String>>call(factory, "getContextNames")) {
                Object balancer = call(factory, "getInstance", service);
                if (Reflect.is(balancer, "RoundRobinLoadBalancer") && Reflect.<Object>field(balancer, "position") instanceof AtomicInteger position) {
                    position.set(-1);
                    rewound.add(service);
                }
            }
        }
        return rewound;
    }
}
