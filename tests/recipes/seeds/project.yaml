format: automodel
scopes: {nightly: {ci: {nodes: 2, matrix: {a: [1]}}}}
clusters: {c: {nodes: 2, tags: [x], default: true}}
commands: [{folder: "*", command: x, env_vars: {A: 1}}]
rules: [{when: {a.b: {above: 1}}, unless: {c: [1]}, message: m}]
