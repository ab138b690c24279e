package proc

import (
	"fmt"
	"sync"
)

// namespaceObstacle says why no network namespace can be made here. Only trying tells: AppArmor, for one,
// lets the namespace be made and then withholds the right to use it.
var namespaceObstacle = sync.OnceValue(func() error {
	n, err := newNamespace()
	if err == nil {
		n.close()
	}
	return err
})

// closedNetwork gives nil where the network cannot be closed.
func closedNetwork() (network, error) {
	if namespaceObstacle() != nil {
		return nil, nil //nolint:nilerr // networkWeaknesses reports it
	}
	return newNamespace()
}

func networkWeaknesses() []string {
	if err := namespaceObstacle(); err != nil {
		return []string{notClosed(fmt.Sprintf("no network namespace can be made (%v)", err))}
	}
	return nil
}
