# What triage knows about log lines. docs/triage-rules.md explains each key. The first rule that matches a line counts,
# so the narrow stand before the wide. A test checks that each example is matched by its own rule.

advice:
  none: If the job is not still running, it may have been killed without a word. Read its other files, such as its standard error, and ask the scheduler how it ended.
  regression: If the new numbers are right, take them with `meshci golden accept`, or in a pull request change the text of the recipe's ci.baseline. If not, `meshci bisect` finds the commit.
  unknown:
    - if_log: 'Engine core initialization failed|WorkerProc (initialization )?failed|Engine process failed to start|EngineDeadError|EngineCore (failed|encountered)'
      text: This is only vLLM's wrapper. vLLM logs its workers' errors to standard output, so read that, or give `meshci triage` both files.
    - if_log: '(?i)sigquit|scheduler is dead|Check server logs for errors'
      text: This only says that a process of the server failed. Its own error is earlier in the server's log, or on the other stream.
    - if_log: 'ActorDiedError|RayActorError|WorkerCrashedError|A worker died or was killed'
      text: Ray does not say why its worker died. Give `meshci triage` the session's logs folder, and ask `dmesg` whether memory ran out.
    - meshci knows no cause for this. Read the end of the log, and the other ranks' logs if they have their own.
  cuda_oom: Find what else holds the GPU's memory, or ask for less of it.
  host_oom: Load less into host memory (fewer data-loader workers, less offload), or give the job more of it.
  watchdog_timeout: Start with the ranks that did not report. They may never have reached the collective.
  time_limit: If the job was only slow, raise its time limit. If it hung, see where each rank's output ends.
  numerics: Compare this run's first steps with a good run's. Look at the learning rate, the precision and the data.
  parity: The numbers differ from the reference although nothing crashed. Look at what last changed in that layer.
  network: No rank failed before the connection did. Run the job again, and check the network if it recurs.
  node_failure: The job is not at fault. Run it again, on other nodes.
  gpu_hardware: Run the job again on another node, and have this GPU checked.
  cuda_error:
    - if_cause: '(?i)no (valid )?(execution plans?|engine|algorithm)|NOT_SUPPORTED|ARCH_MISMATCH|VERSION_MISMATCH|SUBLIBRARY|valid cuDNN algorithm|unable to find an engine|not supported|unsupported'
      text: The library has no kernel for this shape, type or GPU, so none ran. Try another version of it, or another back end for this operation.
    - if_cause: 'NOT_INITIALIZED'
      text: The library could not start. Check that the GPU has memory free, and that the library's version fits this build.
    - if_cause: 'BAD_PARAM|INVALID_VALUE|invalid (configuration )?argument|too many resources'
      text: The call was refused before any kernel ran. Check the sizes and types that it was given.
    - if_cause: 'HIP|hip[A-Z]|miopen|Memory access fault by GPU|HSA_STATUS'
      text: Run again with AMD_SERIALIZE_KERNEL=3 to find the kernel; the traceback may point at a later call.
    - Run again with CUDA_LAUNCH_BLOCKING=1 to find the kernel; the traceback may point at a later call.
  import_error: Install the missing module, or the version that has this name, where the job runs.
  environment: Compare the node's driver, libraries and PATH with what the job was built for.
  crash:
    - if_cause: 'what\(\):'
      text: Nothing caught this C++ exception. Start with its message, and with the native stack if one follows it.
    - if_cause: 'Fatal Python error: (Segm|Bus|Abort|Illegal|Floating)'
      text: Native code crashed. Start at the innermost frame that Python printed after this line.
    - Native code crashed. A core dump shows where, and so does PYTHONFAULTHANDLER=1 in a Python program.
  code_error: Start at the innermost frame of your own code.
  preempted: The job is not at fault. Run it again, from its last checkpoint if it has one.
  cancelled:
    - if_cause: '##\[error\]|Job failed'
      text: The CI system stopped the job. A person, a newer run, the failure of another job or a time limit can do that; its page for the run says which.
    - A person or a script stopped the job. `sacct` says who, if Slurm ran it.
  parallelism_config: Make the parallel sizes divide the ranks, the batch and the model. `meshci plan` checks that before a job queues.
  config_error: Correct the setting that the message names.
  checkpoint:
    - if_cause: 'Weights only load failed'
      text: The file holds more than tensors, which torch.load now refuses. Allow its classes with add_safe_globals, or pass weights_only=False if you trust it.
    - if_cause: '(?i)FileNotFoundError|not found|does not exist|doesn.t exist|no file named|find (a|the|any) |\bno (valid |such )?checkpoint|No steps found'
      text: Check the checkpoint's path, and that the run which was to save it got that far.
    - if_cause: 'state_dict|state dict|[Ss]hape|[Ss]ize mismatch|ignore_mismatched_sizes|KeyError'
      text: The checkpoint does not fit this model. Compare the model's settings, wrappers and parallel sizes with those that it was saved from.
    - Check that the checkpoint is whole, and was saved from this model with these parallel sizes.
  data_access: Check the path or name, and that the job's nodes can see it and may read it.
  storage: Check the file system that the job writes to.
  compile_error:
    - if_cause: 'torch[./]_(dynamo|inductor|subclasses|functorch)|torchinductor_|BackendCompilerFailed|InductorError|LoweringException|[Ff]ake ?[Tt]ensor|CUDAGraphs'
      text: Run once without compilation. If that passes, TORCH_LOGS=+dynamo shows what the compiler cannot take.
    - if_cause: '(?i)triton|PassManager::run'
      text: Triton could not compile a kernel. Check that this Triton supports the kernel's types and block sizes on this GPU.
    - if_cause: 'jax\.errors'
      text: JAX could not trace this function. Look for Python code that needs the value of a traced array.
    - Start with the compiler's own message, and check that its version supports this GPU and this operation.

rules:
  # == Lines that look like trouble and are none

  - id: python-warning
    role: noise
    pattern: '\b[A-Za-z]*[a-z]Warning: '
    example: "fused.py:12: UserWarning: falling back: ModuleNotFoundError: No module named 'apex'"
  - id: library-fallback
    role: noise
    pattern:
      - 'NCCL INFO '
      - 'NCCL WARN .*(Failed to open libibverbs|non-fatal async|client reregistration|Could not find|No plugin found)'
      - 'Unable to register cu[A-Z]+ factory|computation placer already registered|Could not load dynamic library'
      - 'failed call to cuInit|dso_loader\.cc|Constant folding an instruction is taking|Very slow compile|The operation took '
      - 'No valid triton configs|Ignoring this choice|Runtime error during autotuning|Ignore import error'
      - 'Will ignore error and continue|from LD_PRELOAD cannot be preloaded|pip.s dependency resolver'
      - 'cannot find -l(aio|cufile)|error: ld returned|undefined reference to .dl(open|close|sym|error|vsym)'
      - 'Device or resource busy: .\.nfs'
      - 'wandb: (ERROR|Network error)|PMIX ERROR: |Cuda API error detected|Driver API error detected'
      - 'error: (_is_a_lwp|ioctl\(TIOCGWINSZ\)|couldn.t chdir to|Unable to create TMPDIR|Setting TMPDIR)'
      - 'Some NCCL operations have failed or timed out|To avoid data inconsistency, we are taking'
      - 'Exception raised from |^frame #\d'
      - 'Failed to check the .should dump. flag|Decode out of memory happened|init failed for (remote )?transport: '
    example:
      - 'NCCL INFO NET/Plugin: libnccl-net.so: cannot open shared object file: No such file or directory'
      - "OSError: [Errno 16] Device or resource busy: '.nfs000000012a4c3e0100000a1b'"
  - id: retry-notice
    role: noise
    pattern:
      - '(?i)\b(retrying in|will retry|will be retried|retry \d+/\d+|retrying \(\d+|entering retry loop)'
      - 'has failed to (send a keep-alive heartbeat|shutdown the rendezvous)'
      - 'Exception \(either an error or timeout\) detected by watchdog|failure detected by watchdog at work'
    example: "The node 'gpu7_281_0' has failed to shutdown the rendezvous 'none' due to an error of type RendezvousConnectionError."
  # Python's helpers complain as they clean up after a process, whether or not it did well.
  - id: cleaning-up
    role: noise
    pattern: '^(Key|FileNotFound|OS|Value|BrokenPipe|ConnectionReset)Error'
    frames: '(/(resource|semaphore)_tracker\.py in main|multiprocessing/util\.py in _run_finalizers|weakref\.py in _exitfunc)\n'
    example: "/usr/lib/python3.11/multiprocessing/resource_tracker.py in main\nKeyError: '/psm_5f1c09aa'"
  - id: clean-exit
    role: noise
    pattern: '^SystemExit(: 0)?$'
    reach: errors
    example: 'SystemExit: 0'

  # == meshci's own probes. Their verdicts may quote the words of any other rule.

  - id: probe-memory
    category: parity
    fatal: true
    speaks_for_all: true
    pattern: 'meshci-probe memory: FAILED: '
    example: 'meshci-probe memory: FAILED: the peak of 9.1 GiB is above the budget of 8 GiB'
    advice: The step does not fit. Lower the local batch size or the sequence length, chunk the loss, or recompute activations.
  - id: probe-collectives
    category: parity
    fatal: true
    speaks_for_all: true
    pattern: 'meshci-probe collectives: FAILED: (.*; ranks? (?P<blamed>[\d, ]+) (is|are) at fault)?'
    example: 'meshci-probe collectives: FAILED: all-reduce gave wrong values; rank 2 is at fault'
    advice: The fabric gave wrong values or was slow, with no model involved. Check the named rank's GPU, links and NCCL settings.
  - id: probe-parity
    category: parity
    fatal: true
    speaks_for_all: true
    pattern: 'meshci-probe [\w-]+: FAILED: (.*; ranks? (?P<blamed>[\d, ]+) (is|are) at fault)?'
    example: 'meshci-probe ep-parity: FAILED: max_err 1.7 is above the tolerance 0.0001'

  # == What a CI system did

  - id: ci-time-limit
    category: time_limit
    role: verdict
    pattern:
      - 'has exceeded the maximum execution time|The (action|background step) (.{1,200} )?has timed out'
      - 'execution took longer than \S+ seconds|Job failed.*script timeout|ran longer than the maximum time of'
      - 'Build timed out \(after|^Timeout has been exceeded|Cancelling nested steps due to timeout'
    example:
      - "##[error]The action 'Run tests' has timed out after 30 minutes."
      - 'ERROR: Job failed: execution took longer than 1h0m0s seconds'
    advice: The CI system's own limit ended the job. If it was only slow, raise that limit. If it hung, see where its output ends.
  - id: pod-evicted
    category: preempted
    role: verdict
    pattern: 'is disrupted: reason "(PreemptionBy|EvictionBy)\w+'
    example: 'ERROR: Job failed (system failure): pod "ci/runner-x1" is disrupted: reason "PreemptionByScheduler", message "preempting"'
  - id: pod-never-started
    category: environment
    fatal: true
    pattern:
      - 'timed out waiting for pod to (start|become)|Pod failed to come online|is unhealthy with phase status|waiting for pod running: '
      - 'Job failed.*(prepare environment|failed to pull image|image pull failed)|Docker pull failed with exit code \d+$'
      - 'One or more containers failed to start|Back-off pulling image|\b(ErrImagePull|ImagePullBackOff|CreateContainer(Config)?Error)\b'
    example: 'ERROR: Job failed (system failure): prepare environment: waiting for pod running: timed out waiting for pod to start'
    advice:
      - if_cause: '(?i)pull'
        text: Nothing of the job ran, since its image could not be pulled. Check the image's name, and that the runner may read it.
      - text: Nothing of the job ran, since its pod or container never started. Check that the cluster has room for what it asks, and run it again.
        retry: true
  - id: pod-pending
    category: environment
    role: waiting
    pattern: '\b0/\d+ nodes are available|Waiting for pod \S+ to be running.*status is Pending'
    example: 'Warning  FailedScheduling  0/12 nodes are available: 12 Insufficient nvidia.com/gpu.'
    advice: The pod never started. Check that some node has what it asks for.
  - id: runner-lost
    category: node_failure
    role: verdict
    pattern:
      - 'The runner has received a shutdown signal|runner\b.{0,200} lost communication with the server|We stopped hearing from agent'
      - 'Job failed \(system failure\): (aborted|.*pod.* (not found|deleted|disrupted))|status -1 \(agent lost\)|Agent went offline during the build'
    example:
      - '##[error]The runner has received a shutdown signal. This can happen when the runner service is stopped.'
      - 'ERROR: Job failed (system failure): aborted: terminated'
    advice: The CI system lost its runner. Run the job again. If it recurs, see whether the job leaves the runner no memory.
  # GitHub prints this for a time limit and a lost runner too, so it counts only if nothing else is known.
  - id: ci-cancelled
    category: cancelled
    role: teardown
    pattern: '(##\[error\]|^Error: )The operation was canceled\.|Job failed: canceled'
    example: '##[error]The operation was canceled.'
  - id: ci-exit
    role: exit
    pattern:
      - '(##\[error\]|^Error: )Process completed with exit code (?P<code>\d+)'
      - 'Job failed: (command terminated with )?exit (code|status) (?P<code>\d+)'
    example: '##[error]Process completed with exit code 139.'

  # == What a scheduler or a person did

  - id: slurm-time-limit
    category: time_limit
    role: verdict
    pattern:
      - 'DUE TO TIME LIMIT'
      - 'has exceeded its time limit|Time limit exhausted for JobId|this job is timed-out|not requeued because: timed-out'
      - 'job killed: (walltime|cput) \d+ exceeded|TERM_RUNLIMIT|TERM_CPULIMIT|longer than (the )?specified deadline'
      - 'The user-provided time limit for job execution has been reached|exceeded hard wallclock time|execd enforced h_rt limit'
    example: 'slurmstepd: error: *** JOB 4815 ON gpu1 CANCELLED AT 2024-06-12T04:11:09 DUE TO TIME LIMIT ***'
    leads_to: 'DUE TO JOB REQUEUE|Requeued job'  # submitit requeues a job that has timed out.
  - id: slurm-preemption
    category: preempted
    role: verdict
    pattern:
      - 'DUE TO (PREEMPTION|JOB REQUEUE)'
      - 'this job is preempted|TERM_PREEMPT|TERM_REQUEUE_|Preempted (by pod|to accommodate)|expectedly: the node was preempted'
      - 'Requeued (SLURM job: |job )\d+|Handling auto-requeue signal|Requeue?ing job \d+'
      - '(?i)\b(job|instance|node|worker|vm|pod) (\S+ )?(was|has been|is being|got) preempted|(received|caught|got) (a )?(preemption|spot interruption) (signal|notice)'
    example: 'error: *** STEP 4815.0 ON gpu1 CANCELLED AT 2025-09-14T03:12:44 DUE TO JOB REQUEUE ***'
  - id: slurm-node-failure
    category: node_failure
    role: verdict
    pattern:
      - 'error: Node failure on (?P<host>[\w.-]+)'
      - 'DUE TO (NODE FAILURE|UNCORRECTABLE MEMORY)'
      - 'error: Nodes \S+ (are still not ready|not responding)|Something is wrong with the boot of the nodes'
      - 'Task launch for \S+ failed on node (?P<host>[\w.-]+): (Communication connection|Socket timed out|Unable to contact|Zero Bytes)'
      - 'on failed node |due to failure of node |requested job die|in response to imminent node shutdown|Node is not ready'
    example: 'srun: error: Node failure on gpu15'
  - id: lost-daemon
    category: node_failure
    fatal: true
    pattern:
      - 'RTE has lost communication with a remote daemon|An ORTE daemon has unexpectedly failed'
    example: 'ORTE has lost communication with a remote daemon.'
  - id: ray-node-died
    category: node_failure
    fatal: true
    pattern: 'NodeDiedError|has been marked dead because|because its node has died|Raylet is terminated|LocalRayletDiedError|local raylet (has )?died'
    example: 'The actor is dead because its node has died. Node Id: 3c9a17e0'
    advice:
      - if_log: 'Started a local Ray instance'
        text: The raylet died, but its machine did not, since the driver runs there too. The job's own use of memory, threads or CPU is the usual cause; raylet.out and `dmesg` will say.
        retry: false
      - Ray lost a node's raylet. The node may have failed, or the job may have run it out of memory; that node's raylet.out and `dmesg` will say.
  - id: jax-task-lost
    category: node_failure
    role: symptom
    fatal: true
    speaks_for_all: true
    pattern:
      - 'Task /job:\w+/replica:\d+/task:(?P<blamed>\d+) heartbeat timeout'
      - 'stopped sending heartbeats|coordinator detected missing heartbeats|missing heartbeat response from the coordinator'
    example: 'UNAVAILABLE: Task /job:jax_worker/replica:0/task:2 heartbeat timeout. This indicates that the remote task has failed'
    advice: A task stopped answering. It may have crashed, or been preempted, or lost its node; read its own log.
  # JAX lists the tasks that a message is about on the lines after it.
  - id: jax-task
    role: vague
    pattern: '^/job:\w+/replica:\d+/task:(?P<blamed>\d+)\s*$'
    example: '/job:jax_worker/replica:0/task:3'
  - id: oom-kill
    category: host_oom
    role: verdict
    pattern:
      - 'error: (?P<host>[\w.-]+): tasks? (?P<blamed>[\d,-]+): Out Of Memory'
      - 'Detected \d+ oom[-_]kill event'
      - 'exceeded (virtual )?memory limit|Exceeded (job|step) memory limit|has exceeded memory allocation on node'
      - '[Oo]ut of memory: Kill(ed)? process|invoked oom-killer|\bOOMKilled\b|The node was low on resource: memory'
      - 'job killed: [vp]?mem \w+ exceeded|TERM_MEMLIMIT|State: OUT_OF_MEMORY'
    example: 'slurmstepd: error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed.'
  - id: job-cancelled
    category: cancelled
    role: verdict
    pattern:
      - 'JOB \d+ (ON \S+ )?CANCELLED AT \S+ (DUE to SIGNAL \w+ )?\*\*\*'
      - 'srun: (interrupt \(one more|sending Ctrl-C)|Job allocation \d+ has been revoked|TERM_OWNER|TERM_ADMIN'
    example: 'slurmstepd: error: *** JOB 4815 ON gpu1 CANCELLED AT 2024-06-12T04:11:09 ***'
  - id: interrupt
    category: cancelled
    role: verdict
    pattern:
      - '(^|Detected |\^C)KeyboardInterrupt'
      - 'Received (2|1|Signals\.SIG(INT|HUP)) death signal|SignalException: Process \d+ got signal: [12]$'
      - '(?i)(^|[-:|\]] +|caught |received |got |detected |because of |due to )(a )?(keyboardinterrupt|keyboard interrupt)'
      - '(?i)interrupted by (the )?(user|keyboard|ctrl)|(received|caught|got|detected) (signal )?SIGINT|SIGINT (was )?(received|caught|detected)'
      - '(?i)(received|caught|got|detected) ctrl.?c\b|ctrl[-+ ]?c (pressed|received|detected)'
    example: ['KeyboardInterrupt', 'Training interrupted by user, saving a checkpoint']
    advice: Somebody pressed Ctrl-C, or the job's terminal was closed.

  # == How processes ended, and how the rest were stopped

  # Under `srun -K` this follows any failure. Only with nothing before it did somebody cancel the step.
  - id: told-to-stop
    category: cancelled
    role: teardown
    pattern:
      - 'STEP \S+ (ON \S+ )?CANCELLED AT \S+ (DUE to SIGNAL \w+ )?\*\*\*'
      - 'Received (15|Signals\.SIGTERM) death signal|SignalException: Process \d+ got signal'
      - 'srun: forcing job termination|\] Received SIGTERM: 15|SIGTERMException|Main process received SIG|\*\*\* SIGTERM received|killed by signal: Terminated'
    example: 'slurmstepd: error: *** STEP 4815.0 ON gpu1 CANCELLED AT 2024-06-12T04:11:09 ***'
  - id: stopping-the-rest
    role: teardown
    pattern:
      - 'DUE TO TASK FAILURE|Terminating (StepId=|job step )|Job step aborted: Waiting up to|STEPD TERMINATED ON|Timed out waiting for job step to complete'
      - 'Sending process \d+ closing signal|Terminating process \d+ via signal|Killing subprocess \d+|will restart worker group'
    example: 'srun: Terminating StepId=4815.0'
  - id: srun-exit
    role: exit
    pattern: 'srun(: error)?: (?P<host>[\w.-]+): tasks? (?P<tasks>[\d,-]+): (Exited with exit code (?P<code>\d+)|(?P<signal>[A-Z][a-z]+( [a-z]+)*))'
    example: 'srun: error: gpu14: tasks 2-3,6: Segmentation fault (core dumped)'
  - id: launcher-exit
    role: exit
    pattern:
      - 'failed \(exitcode: (?P<code>-?\d+)\) local_rank: (?P<local>\d+) \(pid: (?P<pid>\d+)\)'
      - 'process (?P<local>\d+) terminated with (signal (?P<signal>SIG\w+)|exit code (?P<code>\d+))'
      - 'noticed that process rank (?P<rank>\d+) with PID \d+ on node (?P<host>\S+) exited on signal (?P<signal>\d+)'
      - 'exits with return code = (?P<code>-?\d+)'
      - 'Child process with PID (?P<pid>\d+) terminated with code (?P<code>-?\d+)'
      - 'rank (?P<rank>\d+) (died from signal (?P<signal>\d+)|exited with code (?P<code>\d+))'
      - 'Worker proc VllmWorker-(?P<rank>\d+) died unexpectedly \(exit code: (?P<code>-\d+)'
      - 'Worker \S+ pid (?P<pid>\d+) died, exit code: (?P<code>-(4|6|7|8|9|11))\b'
      - ' died with <Signals\.(?P<signal>SIG\w+)'
    example: 'failed (exitcode: -11) local_rank: 3 (pid: 28112) of binary: /usr/bin/python'
  - id: shell-exit
    role: exit
    pattern:
      - '(: line \d+:|^\[\d+\][+-]?) +(?P<pid>\d+) (?P<signal>Killed|Aborted|Segmentation fault|Bus error|Illegal instruction|Floating point exception|Terminated)'
      - '^(?P<signal>Segmentation fault|Bus error|Illegal instruction|Floating point exception|Killed)( +\(core dumped\))?$'
      - '^(?P<signal>Aborted) +\(core dumped\)'
    example: 'slurm_script: line 24: 28112 Killed                  python train.py'
  - id: engine-worker-died
    role: vague
    fatal: true
    pattern:
      - '(Worker proc VllmWorker-|RayWorkerProc rank=)(?P<blamed>\d+) died unexpectedly'
      - 'Rank (?P<blamed>\d+) scheduler is dead|Worker \S+ pid \d+ died, exit code|Scheduler or DataParallelController \d+ terminated with'
    leads_to: '^RuntimeError: (cancelled|Executor failed)|^EOFError'
    example: 'Worker proc VllmWorker-3 died unexpectedly, shutting down executor.'
    advice: The engine's worker ended, and this log does not say why. Look for its error on standard output, and ask `dmesg` about a kill for lack of memory, a segmentation fault or an Xid.
  - id: child-failed
    role: vague
    fatal: true
    pattern:
      - 'errors\.ChildFailedError|spawn\.ProcessRaisedException|-- Process (?P<rank>\d+) terminated with the following error'
      - 'mpirun detected that one or more processes|MPI_ABORT was invoked|BAD TERMINATION OF ONE|ssh exited with exit code'
      - 'Error executing job with overrides|Submitted job triggered an exception|Waiting for W&B process to finish\.+ \(failed'
      - 'Engine core initialization failed|Engine process failed to start|WorkerProc initialization failed|Received sigquit from'
      - 'EngineCore (failed to start|encountered a fatal)|WorkerProc failed to start|SIGQUIT received\. |Engine core proc \S+ died unexpectedly'
      - 'Server process (exited with code|terminated unexpectedly)|Server unexpectedly exits|Server exited unexpectedly'
      - 'NVSHMEM API called before NVSHMEM init|nvshmem initialization failed|aborting due to error in nvshmem|Job failed \(system failure\)'
      - 'Exited with exit code [1-9]\d*\.$'
    example: 'torch.distributed.elastic.multiprocessing.errors.ChildFailedError: '
  - id: wrapper
    role: vague
    reach: errors
    pattern:
      - '^(subprocess\.)?CalledProcessError: |^SystemExit|returned non-zero exit status'
      - 'Caught \w+ in (DataLoader worker process|replica|pin memory thread)|ExceptionGroup: |RemoteTraceback|RayTaskError'
      - 'EngineDeadError|AsyncEngineDeadError|EngineCore encountered|died unexpectedly|Background loop has errored'
      - 'DataLoader worker \(pid\(s\) [\d, ]+\) exited unexpectedly|Pin memory thread exited|BrokenProcessPool|has abruptly died'
      - '^_?queue\.Empty|^EOFError$|CancelledError|ChildProcessError: worker died'
      - 'RayActorError|ActorDiedError|WorkerCrashedError|ActorUnavailableError|Worker unexpectedly exits'
    example: 'ValueError: Caught ValueError in DataLoader worker process 3.'
  - id: engine-stopping
    role: vague
    pattern: '^RuntimeError: (cancelled|Executor failed|Engine loop (has died|is not running)|Worker failed with error ..,)'
    frames: '(vllm|sglang)/\S+ in \w+\n$'
    example: "/env/vllm/distributed/device_communicators/shm_broadcast.py in acquire_read\nRuntimeError: cancelled"
  - id: parent-gone
    role: vague
    pattern: 'UnpicklingError|EOFError|FileNotFoundError|Connection\w+Error'
    frames: 'multiprocessing/(spawn|connection|synchronize)\.py in \w+\n$'
    example: "/usr/lib/python3.11/multiprocessing/spawn.py in _main\n_pickle.UnpicklingError: pickle data was truncated"

  # == The machine

  - id: gpu-fault
    category: gpu_hardware
    fatal: true
    pattern:
      - 'uncorrectable (ECC|NVLink) error (encountered|detected)|ECC_UNCORRECTABLE|NVLINK_UNCORRECTABLE|uncorrectable ECC errors rose'
      - 'fallen off the bus|GPU is lost|Unable to determine the device handle for|RmInitAdapter failed'
      - 'Invalid access of peer GPU memory over nvlink or a hardware error'
      - 'nvmlDeviceGetHandleBy\w+\(.*\) failed: Unknown Error|GPU requires reset'
      - 'reason :GPU Hang|uncorrectable hardware errors detected|amdgpu: GPU reset begin|HW Exception by GPU'
      - 'cudaErrorECCUncorrectable|cudaErrorNvlinkUncorrectable|NVMLError_GpuIsLost|hipErrorECCNotCorrectable|HBM MULTI BIT ECC ERROR'
    example: 'RuntimeError: CUDA error: uncorrectable ECC error encountered'
  - id: xid
    category: gpu_hardware
    fatal: true
    xid: [broken, contained]
    pattern:
      - 'NVRM: Xid \([^)]*\): \d+'
      - 'SXid \([^)]*\): \d+(, Fatal)?'
    example:
      - 'NVRM: Xid (PCI:0000:90:00): 95, pid=28112, Uncontained: FBHUB. RST: Yes, D-RST: No'
      - 'nvidia-nvswitch1: SXid (PCI:0000:86:00.0): 20034, Fatal, Link 41 LTSSM Fault Up'
  - id: xid-of-program
    category: cuda_error
    xid: program
    pattern: 'NVRM: Xid \([^)]*\): \d+'
    example: 'NVRM: Xid (PCI:0000:90:00): 31, pid=28112, name=python3, MMU Fault: ENGINE GRAPHICS'
  - id: xid-notice
    role: noise
    xid: notice
    pattern: 'Xid \([^)]*\): \d+'
    example:
      - 'NVRM: Xid (PCI:0009:01:00): 145, RLW_RXPIPE Nonfatal XC0 i0 Link 03 (0x04018006 0x00000008)'
      - 'nvidia-nvswitch1: SXid (PCI:0000:86:00.0): 12028, Non-fatal, Link 41 egress non-posted PRIV error'
  - id: ray-memory-monitor
    category: host_oom
    pattern: 'due to the node running low on memory|killed due to memory pressure|RayOutOfMemoryError|ObjectStoreFullError'
    example: 'ray.exceptions.OutOfMemoryError: Task was killed due to the node running low on memory.'
  - id: shared-memory
    category: host_oom
    pattern:
      - 'insufficient shared memory|workers are out of shared memory|is killed by signal: Bus error'
      - 'Error while (creating|attaching to) shared memory segment|failed to extend /dev/shm|posix_fallocate failed'
      - 'unable to (write to file|allocate shared memory\(shm\) for file|open shared memory object|mmap \d+ bytes from file) </torch_'
      - 'No space left on device: .?/dev/shm'
    example: 'NCCL WARN Error while creating shared memory segment /dev/shm/nccl-h3 (size 34210176), error: No space left on device'
    advice: Give the job a larger /dev/shm, or use fewer data-loader workers.
  - id: engine-memory
    category: cuda_oom
    reach: errors
    pattern:
      - 'No available memory for the cache blocks|can be stored in KV cache|larger than the available KV cache memory'
      - 'less than desired GPU memory utilization|Not enough memory\. Please try to increase --mem-fraction'
    example: 'ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`.'
    advice: The inference engine found too little device memory. Free what holds it, such as an earlier model, or change the engine's memory fraction or longest sequence.
  - id: engine-wake-up
    category: cuda_oom
    pattern: 'out of memory at \S*cumem_allocator|torch_memory_saver.*out of memory'
    example: 'RuntimeError: CUDA Error: out of memory at /workspace/csrc/cumem_allocator.cpp:62'
    advice: The engine could not take its memory, as when something else has taken it while the engine slept. Free that first, or lower the engine's memory fraction.
  - id: device-memory
    category: cuda_oom
    pattern:
      - '(CUDA|HIP|XPU|NPU|MPS backend) out of memory'
      - '(?i)(cuda|hip)( driver| runtime)? (error|failure)[^:'']{0,12}[:''] ?out of memory'
      - '_STATUS_ALLOC_FAILED|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation|hipErrorOutOfMemory|HSA_STATUS_ERROR_OUT_OF_RESOURCES'
      - 'Failed to CUDA (host )?c?alloc|RESOURCE_EXHAUSTED: (Out of memory|Failed to allocate|Error allocating|XLA:TPU)|OOM when allocating tensor'
      - 'non-zero status: 2 cuMemCreate failed|CUDA runtime error in .{0,200}: out of memory'
    example:
      - 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 18.60 GiB.'
      - "NCCL WARN Cuda failure 2 'out of memory'"
  - id: device-memory-error
    category: cuda_oom
    reach: errors
    pattern:
      - '(torch|cuda|memory)\.OutOfMemoryError|^OutOfMemoryError|ResourceExhaustedError|RESOURCE_EXHAUSTED'
      - '(?i)(cuda|cublas|triton|gpu|prefill).*out of memory'
      - 'No executable batch size found|Make sure you have enough GPU RAM|Ran out of memory in memory space'
    example: 'RuntimeError: Triton Error [CUDA]: out of memory'
  - id: rdma-registration
    category: network
    pattern: 'Call to ibv_(reg_mr|create_cq|create_qp)\w* failed|NET/OFI Unable to register memory'
    example: 'NCCL WARN Call to ibv_reg_mr failed with error Cannot allocate memory'
    advice: InfiniBand could not pin memory. Check that `ulimit -l` is unlimited inside the job.
    retry: false
  - id: host-allocator
    category: host_oom
    pattern:
      - 'DefaultCPUAllocator: (can.t allocate|not enough) memory|std::bad_alloc|Cannot allocate memory'
      - 'memory allocation of .*\d+ bytes failed'
    example: "RuntimeError: [enforce fail at alloc_cpu.cpp:124] DefaultCPUAllocator: can't allocate memory"
  - id: memory-error
    category: host_oom
    reach: errors
    pattern: '(^|[ .]|Array|Arrow)MemoryError(:|$)|Unable to allocate [\d.]+ [KMGTPE]iB for an array'
    example: 'MemoryError'
  # While its parent lives on, little but the kernel kills one worker. A pipeline knows whether the kernel did.
  - id: worker-killed
    category: host_oom
    sigkill: true
    pattern: 'is killed by signal: Killed'
    example: 'RuntimeError: DataLoader worker (pid 4123) is killed by signal: Killed. '
    advice: The kernel's OOM killer is the usual sender, and `dmesg` will say. If so, use fewer workers or give the job more memory.
  - id: disk-full
    category: storage
    pattern:
      - 'No space left on device|Disk quota exceeded'
      - 'Not enough disk space\. Needed|OutOfDiskError|low on resource: ephemeral-storage|database or disk is full'
    example: 'OSError: [Errno 122] Disk quota exceeded'
    advice: Free space or quota where the job writes, or keep fewer checkpoints.
  - id: failed-save
    category: storage
    reach: errors
    pattern:
      - 'PytorchStreamWriter failed writing|unexpected pos \d+ vs \d+|basic_ios::clear: iostream error'
      - 'OSError: \d+ requested and \d+ written|Error while serializing: I'
    example: 'RuntimeError: [enforce fail at inline_container.cc:603] . unexpected pos 3904 vs 3796'
    advice: A write was cut short. torch.save says this, and nothing of space, when a disk or a quota is full.
  # Error 107 is a lost peer if a socket gives it, and otherwise a FUSE or Lustre mount that has gone.
  - id: socket-not-connected
    category: network
    role: symptom
    reach: errors
    pattern: '(?i)(\bsocket|\brecv|\bsend\b|gloo|\bnccl|getpeername|Dist\w+Error|TCPStore)[^/]*(Transport endpoint is not connected|errno:? 107\b)'
    example: 'torch.distributed.DistNetworkError: Transport endpoint is not connected'
  - id: inside-socket
    category: network
    role: symptom
    pattern: 'Transport endpoint is not connected$'
    frames: '(/(socket|ssl|selector_events|trsock|connection|distributed_c10d)\.py in \w+| in \w*(recv|send|shutdown|sock)\w*)\n$'
    example: "/usr/lib/python3.11/asyncio/trsock.py in getpeername\nOSError: [Errno 107] Transport endpoint is not connected"
  - id: file-system-fault
    category: storage
    retry: true
    reach: errors
    pattern:
      - 'Stale (NFS )?file handle|Input/output error(:|$|\W$)|Remote I/O error|disk I/O error|No locks available'
      - 'Cannot send after transport endpoint shutdown|Transport endpoint is not connected|\[Errno 107\]|os error 107\b|This client was evicted by'
    example: 'OSError: [Errno 116] Stale file handle'
    advice: The file system failed for a moment. Run the job again, and tell its keepers if this recurs.

  # == The node's software

  - id: fabric-manager
    category: environment
    retry: true
    pattern:
      - 'system not yet initialized|CUDA_ERROR_SYSTEM_NOT_READY|cudaErrorSystemNotReady|(CUDA|Cuda) (error|failure):? 802\b'
      - '(?i)(fabricmanager|fabric manager)\S* .{0,4}(not (running|started|installed)|down|failed)|Failed to start .*(fabricmanager|fabric manager)'
    example: 'RuntimeError: Unexpected error from cudaGetDeviceCount(). Error 802: system not yet initialized'
    advice: &fabric_manager This node's Fabric Manager is down, or does not match its driver. Run the job on another node, and have nvidia-fabricmanager restarted on this one.
  - id: nvlink-sharp
    category: environment
    retry: true
    reach: errors
    pattern: 'Failed to bind NVLink SHARP'
    example: 'NCCL WARN Failed to bind NVLink SHARP (NVLS) Multicast memory of size 2097152'
    advice: This node's Fabric Manager or NVSwitches are usually at fault. Run the job on another node, or with NCCL_NVLS_ENABLE=0.
  - id: ray-cannot-place
    category: environment
    reach: errors
    pattern:
      - 'Cannot provide a placement group|Placement group creation timed out|Not enough resources to allocate \d+ (placement groups|DP ranks)'
      - 'Total available GPUs \S+ is less than total desired|Ray does not allocate any \w+ on the driver|Current node has no \w+ available'
      - '(Task|Actor)UnschedulableError|Resource pool .* cannot be satisfied'
    example: 'ValueError: Total available GPUs 4.0 is less than total desired GPUs 8'
    advice: &ray_resources Ray has no room for what the job asks. Compare the request with `ray status`, and check that every node joined with its GPUs and CPUs.
  - id: ray-waits-for-room
    category: environment
    role: waiting
    pattern:
      - 'No available node types can fulfill|resource request cannot be scheduled right now|infeasible resource requests'
      - 'Waiting for creating a placement group|cluster not having enough resources|The actor or task with ID \S+ cannot be scheduled'
    example: "(autoscaler +35s) Error: No available node types can fulfill resource request {'GPU': 8.0}."
    advice: *ray_resources
  - id: no-gpu
    category: environment
    reach: errors
    pattern:
      - 'No (CUDA|HIP) GPUs are available|no CUDA-capable device|CUDA_ERROR_NO_DEVICE|no GPUs found|No visible GPU devices'
      - 'Found no NVIDIA driver|not compiled with CUDA enabled|doesn.t have NCCL built in|No supported gpu backend'
      - 'CUDA unknown error|Unexpected error from cudaGetDeviceCount|CUDA driver initialization failed|CUDA error: initialization error'
      - 'busy or unavailable|Unable to initialize backend|Failed to infer device type|torch\.cuda\.is_available\(\) is False'
      - '(?i)\b(cuda|gpu)s? (is |are )?(not available|unavailable|required)|\bno (cuda |gpu |cuda gpu )(devices? )?(is )?(available|found|detected)'
      - 'doesn.t support bf16|can not run on your system|But your machine only has|assert torch\.cuda\.is_available\('
    example: 'RuntimeError: No CUDA GPUs are available'
    advice:
      # PyTorch gives the reason only in a warning, and then says that there is no GPU.
      - {if_log: 'Error 802: |system not yet initialized|SYSTEM_NOT_READY', text: *fabric_manager, retry: true}
      - The job found no GPU that it could use. Check its request for GPUs, CUDA_VISIBLE_DEVICES, and nvidia-smi on that node.
  - id: too-few-gpus
    category: environment
    pattern: 'invalid device ordinal|Duplicate GPU detected|There are not enough slots available|device >= 0 && device < num_gpus'
    example: 'Duplicate GPU detected : rank 0 and rank 8 both on CUDA device 1b000'
    advice: A node has more ranks than GPUs that they can see. Check the ranks a node and CUDA_VISIBLE_DEVICES.
  - id: driver-mismatch
    category: environment
    pattern:
      - 'driver version is insufficient|NVIDIA driver on your system is too old|Driver/library version mismatch'
      - 'no kernel image is available|compiled with an unsupported toolchain|forward compatibility was attempted'
      - 'NVIDIA-SMI has failed|CUDA driver is a stub library|Mismatched NCCL version|nvidia-container-cli: .*error'
      - 'system has unsupported display driver'
    example: 'torch.AcceleratorError: CUDA error: no kernel image is available for execution on the device'
    advice: This node's driver or GPU cannot run this build. Compare nvidia-smi with the build's CUDA version and architectures.
  - id: wrong-toolkit
    category: environment
    reach: errors
    pattern:
      - 'invalid device function|cuDNN version incompatibility|CUDAMismatchException|CUDA version \(?[\d.]+\)? (mismatches|does not match)'
      - 'only supports? Ampere GPUs|too old to be supported|only supported on GPUs with compute capability|device kernel image is invalid'
      - 'CUDA_HOME (environment variable is not set|does not exist)|Ninja is required|Error building extension|Unable to JIT load'
      - 'Failed to find C compiler|No working C\+\+ compiler|libcuda\.so cannot found|Python\.h: No such file|CUDA Setup failed'
      - 'network IB not found|Could not (load|locate) (library )?libcud|DNN library initialization failed'
      - 'Too many open files|received 0 items of ancdata|can.t start new thread|(what\(\): +|fork: (retry: )?|OMP: .*)Resource temporarily unavailable'
      - 'requires setting the environment variable|not implemented for CUDA below'
      - 'api_key not configured|No API key configured|API_KEY environment variable|wandb\.errors\.(errors\.)?(Usage|Authentication)Error'
    example: 'OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.'
  - id: missing-library
    category: environment
    pattern:
      - 'error while loading shared libraries|ld: cannot find -l'
      - 'Error: .*\blib[\w.+-]+\.so[\d.]*: cannot open shared object file'
    example: 'ImportError: libcudnn.so.9: cannot open shared object file: No such file or directory'
    advice: Install the library where the job runs, or put its folder on LD_LIBRARY_PATH.
  - id: container
    category: environment
    fatal: true
    pattern:
      - 'pyxis: (container start failed|failed to import|couldn.t start container|child \d+ failed)|spank: required plugin'
      - 'FATAL: +(container creation failed|could not open image|While checking container)'
    example: 'slurmstepd: error: pyxis: container start failed with error code: 1'
    advice: The container did not start. Check its image and mounts on that node.
  - id: missing-script
    category: environment
    fatal: true
    pattern:
      - ': can.t open file .*\[Errno \d+\]'
      - 'error: execve\(\): '
      - 'sh: \d+: cannot open .*: No such file'
    example: "python3: can't open file '/ci/checkout/train.py': [Errno 2] No such file or directory"
    advice: Check the program's path, and the folder in which the command runs.
  - id: missing-program
    category: environment
    reach: errors
    pattern:
      - ': command not found|sh: \d+: .*: (not found|Permission denied)$|: bad interpreter|: cannot execute'
      - '(: line \d+|^(ba)?sh): \S+: (No such file or directory|Permission denied)$'
      - 'Lmod has detected the following error|Unable to locate a modulefile|Could not find conda environment|Not a conda environment'
      - 'CondaError: |EnvironmentNameNotFound|CommandNotFoundError: '
    example: '/bin/sh: 1: torchrun: not found'
    advice:
      - if_cause: '\\r.?: command not found|\^M: bad interpreter'
        text: The script has Windows line ends. Convert them, as `dos2unix` does.
      - if_cause: '(?m)(\d|sh): +(|[-+]{1,2}\w[^:]*|[\w.]+=[^:]*): (command not found|not found|No such file or directory)$'
        text: The shell took an argument for a command, so the command before it ran without it. Look for a missing backslash on the line before, or a space or a comment after one.
      - if_cause: '(?i)conda|module'
        text: Check the name of the environment or module, and that the job's shell sets up the tool that loads it.
      - Check that the program exists, is executable, and is on the job's PATH.
  - id: missing-subprocess
    category: environment
    pattern: '^(FileNotFoundError|PermissionError)'
    frames: 'subprocess\.py in _execute_child\n$'
    example: "/usr/lib/python3.11/subprocess.py in _execute_child\nFileNotFoundError: [Errno 2] No such file or directory: 'nvcc'"
    advice: Check that the program exists, is executable, and is on the job's PATH.
  - id: no-permission
    category: storage
    reach: errors
    pattern:
      - 'Permission denied|^PermissionError|Read-only file system|File name too long|Could not open std(out|err) file'
      - 'RuntimeError: (File \S+ cannot be opened|Parent directory \S+ does not exist)'
    example: "PermissionError: [Errno 13] Permission denied: '/ckpt/run1'"
    advice: Check that the path exists on the job's nodes, and that the job's user may use it.

  # == Imports

  - id: missing-main-module
    category: import_error
    fatal: true
    pattern: 'python[\d.]*: (No module named |Error while finding module specification)'
    example: '/usr/bin/python3: No module named torchtitan.train'
  - id: missing-module
    category: import_error
    reach: errors
    pattern:
      - '\b(ModuleNotFoundError|ImportError)(:|$)|No module named |cannot import name |undefined symbol: '
      - 'PackageNotFoundError|DistributionNotFound|VersionConflict|Failed to import \S+ because of the following error'
    example: "ModuleNotFoundError: No module named 'fused_ops'"
  - id: wrong-version
    category: import_error
    reach: errors
    pattern:
      - 'may indicate binary incompatibility|Numpy is not available|_ARRAY_API not found|Descriptors cannot (not )?be created directly'
      - 'operator \w+::\w+ does not exist|does not recognize this architecture|require users to upgrade|version mismatch!'
      - 'requires version >=|was removed in the NumPy|custom CUDA extension \w+ module is not found|Tokenizer class \w+ does not exist'
      - 'AttributeError: (partially initialized )?module .(numpy|torch\w*|jax\w*|scipy|tensorflow|keras|PIL|triton|transformers|distutils|pkgutil|collections|lib|cv2|pyarrow)\b\S* has no attribute'
    example: 'ValueError: numpy.dtype size changed, may indicate binary incompatibility.'
    advice: Two packages' versions do not go together. Compare them with a run that passed.

  # == Numbers

  - id: nan-on-device
    category: numerics
    pattern: 'Assertion `(probability tensor contains|!isnan)'
    example: 'NanCheck.cu:25: checkForNaN: block: [12,0,0], thread: [64,0,0] Assertion `!isnan(data[i])` failed.'
    fatal: true
  - id: nan-guard
    category: numerics
    fatal: true
    pattern:
      - 'Current loss scale already at minimum|Minimum loss scale reached|Unexpected result -?(nan|inf)'
      - '(?i)found (nan|inf) in local|Attempted loss scale: 0,|loss is (nan|inf)\S*[,;.] (stop|exit|abort|training)|is not finite\. Previous best'
      - '(?i)(nan detected|nan encountered|nan loss detected|nan loss encountered).{0,40}(stop|exit|abort|terminat)'
    example: 'Exception: Current loss scale already at minimum - cannot decrease scale anymore. Exiting run.'
  - id: closeness
    category: parity
    pattern: '(Tensor-likes|Scalars) are not (close|equal)|Mismatched elements: \d|Not equal to tolerance|Arrays are not (almost )?equal|Out of bounds values : \d+ FAILED'
    example: 'AssertionError: Tensor-likes are not close!'
  - id: nan
    category: numerics
    reach: errors
    pattern:
      - '^FloatingPointError|returned nan values in its|contains invalid numeric entries|gradients are inconsistent between workers'
      - 'assert (not [\w.]*is(nan|inf)|[\w.]*isfinite)\('
      - '(?i)^(\w+\.)*(Runtime|Value|Assertion|Arithmetic|Overflow|_?LinAlg|InvalidArgument)?(Error|Exception): (|.*[^\w=:''" -]|.*[^=:] |.*`)(nans?|non-?finite|not finite|infinity|infs?)([^\w='' ]|$| [^c])'
      - '(?i)\b(loss|grad\w*|norm)\b.{0,30}\b(is|became|becomes|are|was|contains?|has|diverged to) (nans?|inf|infinite|non-?finite|not finite)\b'
      - '(?i)\b(nan|non-?finite) (loss|grad\w*|values?|detected)\b|loss (has )?(diverged|exploded)|training diverged'
      - 'to satisfy the constraint (Real|Simplex|IndependentConstraint|GreaterThan)'
    example:
      - 'ValueError: perceptual_term became NaN at step 1909'
      - 'RuntimeError: probability tensor contains either `inf`, `nan` or element < 0'
  - id: threshold
    category: parity
    reach: errors
    pattern:
      - '(?i)\b(kl|divergence|cosine[ _]sim\w*|max(imum)?[ _](abs\w*[ _])?(diff\w*|err\w*)|rel(ative)?[ _]err\w*)\b.*(\d(\.\d+|e-\d+)\S* (>|<|exceed|(is )?(above|below|over))|too (large|high)|threshold|tolerance)'
      - '(?i)(outputs?|logits|tokens?|logprobs|generations?|results|losses) (do not match|don.t match|mismatch|differ\b|diverge|are not close)'
      - '(?i)parity (check|test)? ?fail|token mismatch|exceeds (the )?tolerance'
      - 'GradcheckError|AccuracyError|Greatest (absolute|relative) difference|assert (torch|np|jnp)\.allclose'
    example: 'AssertionError: max KL 2.118400e-03 > threshold 2.0e-03'

  # == CUDA

  - id: probe-cuda
    category: cuda_error
    fatal: true
    pattern: 'could not run: .*(CUDA error: |cuBLAS error: |NCCL error: unhandled cuda error)'
    example: 'meshci-probe train: could not run: cuBLAS error: CUBLAS_STATUS_EXECUTION_FAILED'
    advice: A probe's own GPU call failed, with no model involved. Run it on another node, and have this GPU checked.
  - id: kernel-assertion
    category: cuda_error
    fatal: true
    pattern: 'thread: \[[\d,]+\] Assertion .*failed'
    example: 'Indexing.cu:1553: indexSelectLargeIndex: block: [312,0,0], thread: [64,0,0] Assertion `srcIndex < srcSelectDimSize` failed.'
    advice: An index is out of range, often a token or a label beyond the vocabulary. CUDA_LAUNCH_BLOCKING=1 shows the call.
  - id: kernel-fault
    category: cuda_error
    pattern:
      - 'an illegal (memory access|instruction) was encountered|device-side assert triggered|unspecified launch failure'
      - 'CUDA_ERROR_(ILLEGAL_|LAUNCH_|MISALIGNED_)\w+|Memory access fault by GPU'
    example: 'RuntimeError: CUDA error: an illegal memory access was encountered'
  - id: npu-timeout
    category: watchdog_timeout
    role: symptom
    speaks_for_all: true
    reach: errors
    pattern: '(NPU function error|ACL stream synchronize failed).*\b50704[68]\b|hccl fftsplus task timeout|\bEI0002\b'
    example: 'RuntimeError: ACL stream synchronize failed, error code:507048'
    advice: An Ascend device waited too long, usually in a collective. Look for a rank that failed first or never reached it; the Ascend log has each rank's last task.
  - id: npu-fault
    category: cuda_error
    reach: errors
    pattern:
      - 'NPU function error: |ACL stream synchronize failed|call aclnn\w+ failed|The Inner error is reported as above'
      - '(?i)(aicore|aivec|aicpu|vector core) (execution is abnormal|exception|error)'
    example: 'RuntimeError: NPU function error: aclrtSynchronizeDevice, error code is 507015'
    advice: Run again with ASCEND_LAUNCH_BLOCKING=1 to find the operator, and read the Ascend log.
  - id: cuda-call
    category: cuda_error
    reach: errors
    pattern:
      - '\b(CUBLAS|CUDNN|CUSOLVER|CUSPARSE|HIPBLAS|CURAND)_STATUS_[A-Z_]+|CUFFT_[A-Z_]+|miopenStatus\w+|CUDA_ERROR_[A-Z_]+'
      - '(?i)\b(cuda|hip|cudnn|cublas)( driver| runtime| frontend)? (error|failure)( \([\d/]|: | \d* ?''| [\w/.]+:\d+)[\w ]*'
      - 'Triton Error \[(CUDA|HIP)\]: [\w ]+|valid cuDNN algorithm|unable to find an engine to execute'
      - 'CUDA runtime error in |No (valid )?execution plans (support|built)|No valid engine configs|HSA_STATUS_ERROR_\w+|UR_RESULT_ERROR_DEVICE_LOST'
    example: 'RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasGemmEx`'
  - id: nccl-cuda
    category: cuda_error
    role: vague
    reach: errors
    pattern: 'unhandled cuda error|ncclUnhandledCudaError'
    example: 'ncclUnhandledCudaError: Call to CUDA function failed.'
    advice: NCCL does not say which CUDA call failed. Run again with NCCL_DEBUG=WARN.

  # == Data. It comes before the network, since a hub that cannot be reached uses the same words as a peer.

  - id: hub-unreachable
    category: data_access
    retry: true
    reach: errors
    pattern:
      - '\b(429 Client Error|5\d\d Server Error|HTTP Error (429|5\d\d)|status( code)?:? (429|50[234]))\b|Too Many Requests|SlowDown'
      - 'HTTPSConnectionPool\(|We couldn.t connect to|Couldn.t reach |urlopen error|ChunkedEncodingError|IncompleteRead'
      - 'EndpointConnectionError|FSTimeoutError|LocalEntryNotFoundError|CAS service error|httpx\.\w*(Timeout|ConnectError)'
      - 'requests\.exceptions\.(ConnectionError: \(|\w*Timeout|SSLError)|ProxyError'
    example: 'HfHubHTTPError: 429 Client Error: Too Many Requests for url: https://huggingface.co/api/datasets/c4'
    advice: A server was busy or out of reach. Run again, or fetch the files beforehand so that no rank has to.
  - id: hub-refusal
    category: data_access
    reach: errors
    pattern:
      - '\b40[134] Client Error|HTTP Error 40[134]|gated (repo|dataset)|huggingface_hub\.[\w.]*(Error|Enabled)|HFValidationError'
      - 'is not a local folder and is not a valid model|does not appear to have a file named|Can.t load (the )?(tokenizer|config|model|image processor)'
      - 'Incorrect path_or_model_id|Repo id must |Invalid repository ID or local directory|OfflineModeIsEnabled'
      - 'botocore\.|NoSuchKey|AccessDenied|DefaultCredentialsError'
    example: 'OSError: You are trying to access a gated repo.'
    advice: Check the name or path, and that the job has a token that may read it.

  # == Waiting for peers, and losing them

  - id: collective-mismatch
    category: code_error
    pattern: 'Detected mismatch between collectives|op\.preamble\.length <= op\.nbytes|Message truncated : received'
    example: 'what():  [enforce fail at pair.cc:446] op.preamble.length <= op.nbytes. 256 vs 64'
    speaks_for_all: true
    advice: The ranks called different collectives, or gave them different sizes. The flight recorder can name the odd one.
  - id: watchdog
    category: watchdog_timeout
    role: symptom
    fatal: true
    pattern:
      - '[Cc]aught collective operation timeout|Timeout at NCCL work: |NCCL timeout in: |collective timeout from this local rank'
      - 'ProcessGroupNCCL.s watchdog got stuck|Heartbeat monitor timed out'
      - 'Ranks? (?P<blamed>[\d, ]+) failed to pass monitoredBarrier'
      - 'Timed out waiting \d+ ?ms for (recv|send)|could not run: .*Timed out waiting'
    example:
      - '[Rank 3] Watchdog caught collective operation timeout: WorkNCCL(SeqNum=81, OpType=ALLREDUCE)'
      - 'RuntimeError: [unbound_buffer.cc:78] Timed out waiting 15000ms for recv operation to complete'
  # A kernel that has waited too long prints this and traps, which CUDA reports as a launch failure.
  - id: deepep-timeout
    category: watchdog_timeout
    role: symptom
    fatal: true
    speaks_for_all: true
    pattern: 'DeepEP (error: )?[\w ()-]{0,60}timeout|received timeout signal from GPU thread'
    leads_to: 'unspecified launch failure|CUDA_ERROR_LAUNCH_FAILED|_STATUS_EXECUTION_FAILED|illegal instruction was encountered'
    example:
      - 'DeepEP combine forwarder (NVL check) timeout, channel: 1, RDMA: 0, nvl: 4'
      - 'RuntimeError: DeepEP error: CPU recv timeout'
    advice: The experts' all-to-all waited in vain for a peer. Look for a rank that failed, or was slow to reach it, and then check RDMA between the nodes with DeepEP's own tests.
  - id: engine-hang
    category: watchdog_timeout
    role: symptom
    fatal: true
    speaks_for_all: true
    pattern:
      - 'RPC call to \w+ timed out|Engine iteration timed out|[Ww]atchdog timeout \(self\.watchdog_timeout=[\d.]+(\)|, self\.soft=False)'
      - 'RayChannelTimeoutError|No heartbeat received from MQLLMEngine|Hang detected (after|on rank)'
    example: ['TimeoutError: RPC call to sample_tokens timed out.', 'Watchdog timeout (self.watchdog_timeout=300)']
    advice: &engine_hang The engine's workers stopped answering. `py-spy dump` on each shows where; one that is compiling or loading may only need a longer timeout.
  - id: engine-queue-timeout
    category: watchdog_timeout
    role: symptom
    speaks_for_all: true
    pattern: '^TimeoutError'
    frames: 'shm_broadcast\.py in \w+\n$'
    example: "/env/vllm/distributed/device_communicators/shm_broadcast.py in acquire_read\nTimeoutError"
    advice: *engine_hang
  - id: engine-waits
    category: watchdog_timeout
    role: waiting
    pattern:
      - 'No available (shared memory broadcast )?block found in \d+ second|Health check failed\. Server couldn.t get a response'
      - 'Waiting for \d+ local, \d+ remote core engine proc'
    example: 'No available shared memory broadcast block found in 60 seconds.'
    advice: *engine_hang
  - id: jax-timeout
    category: watchdog_timeout
    role: symptom
    fatal: true
    speaks_for_all: true
    pattern: 'Barrier timed out|Termination timeout for `|GetKeyValue\(\) timed out'
    example: 'XlaRuntimeError: DEADLINE_EXCEEDED: Barrier timed out. Id: sync_global_devices'
    advice: Some tasks or devices never arrived. Read the logs of any that the message lists, and look for code that only some of them run.
  - id: test-timeout
    category: watchdog_timeout
    role: symptom
    fatal: true
    speaks_for_all: true
    pattern:
      - 'Timing out after \d+ seconds and killing|(Process|Thread) \d+ terminated or timed out after|Process timed out after [\d.]+s'
      - 'Failed: Timeout \(?>[\d.]+s|^\+{3,} Timeout \+{3,}|^Timeout \(\d+:\d\d:\d\d\)!|\*\*\*Timeout +[\d.]+ sec|\bTIMEOUT in [\d.]+s'
      - 'Server failed to start (within the timeout|in time)|Timed out waiting for (new )?engine core processes to start'
    example:
      - 'E   Failed: Timeout (>300.0s) from pytest-timeout.'
      - 'RuntimeError: Process 1 terminated or timed out after 300.04 seconds'
    advice: It was ended for taking too long. Any stacks that were printed then show where it hung. If it was only slow, raise that timeout.
  - id: call-timeout
    category: watchdog_timeout
    role: symptom
    speaks_for_all: true
    reach: errors
    pattern: 'DataLoader timed out after|GetTimeoutError|TimeoutExpired: Command'
    example: 'RuntimeError: DataLoader timed out after 120 seconds'
    advice: What this call waited for hung, or was slow. Find where that process stopped, or raise the call's timeout.
  - id: collective-waits
    category: watchdog_timeout
    role: waiting
    pattern: 'tensors were submitted to be reduced, gathered or broadcasted by subset|This thread has been waiting for|Waiting in store based barrier'
    example: 'Waiting in store based barrier to initialize process group for rank: 2, key: store_based_barrier_key:1'
    advice: Some ranks never arrived. Check that all of them started, and look for code that only some of them run.
  # The rank that never arrived prints these too, so they are no report.
  - id: dump-signal
    category: watchdog_timeout
    role: teardown
    pattern: 'Observed flight recorder dump signal|Received a dump signal due to|Received a global (dump signal|timeout) from another rank'
    example: 'Received a dump signal due to a collective timeout from rank 3 and we will try our best to dump the debug info.'
  - id: wait-timeout
    category: watchdog_timeout
    role: symptom
    reach: errors
    pattern:
      - 'successfully reached monitoredBarrier|Application timeout caused pair closure'
      - '(\[(?P<rank>\d+)\] is setting up NCCL communicator and )?retr[ie]+ving ncclUniqueId from \[(?P<blamed>\d+)\] .*(timeout|Timeout)'
    example: "DistBackendError: [3] is setting up NCCL communicator and retrieving ncclUniqueId from [0] via c10d key-value store by key '0', but store->get('0') got error: wait timeout after 600000ms"
  - id: port-in-use
    category: network
    pattern:
      - 'EADDRINUSE|[Aa]ddress already in use'
      - ' at \d+ is not available in \d+ seconds|Error: .*\b[Pp]ort \d+( is already in use| is still in use| is in use| is occupied| is not available)'
    example: 'DistNetworkError: The server socket has failed to listen. code: -98, name: EADDRINUSE'
    advice:
      - if_log: '(?s)Error: The server socket has failed to listen.*Error: The server socket has failed to listen|ntasks-per-node[ =]([2-9]|\d\d)[^\n]* (torchrun|accelerate launch|deepspeed) '
        text: Several of the job's own processes tried to serve this port. Start one launcher a node, as with --ntasks-per-node=1, and let it start the ranks.
        retry: false
      - if_cause: 'server socket has failed|TCPStore|torch[./]distributed'
        text: Another process on the node has the port, such as another job, or a second launcher of this one. Give each job its own MASTER_PORT, as meshci does for the jobs that it runs.
      - Another process on the node has the port, such as a server that an earlier run left. End it, or use another port.
  # Error 5 is a flush, and 12 an exhausted retry count: both are what a dead peer looks like.
  - id: fabric-peer
    category: network
    role: symptom
    fatal: true
    pattern: 'Got completion .*(error|status)[ =](5\b|12\b|IBV_WC_(WR_FLUSH|RETRY_EXC))|Transport retry count exceeded'
    example: 'NCCL WARN NET/IB : Got completion with error 12, opcode 0, len 0, vendor err 129'
    advice: No rank failed before InfiniBand did. Run the job again, and check the ports of the two hosts if it recurs.
  - id: fabric
    category: network
    pattern:
      - 'NET/IB ?: .*(Got completion |async (fatal )?event)|Call to ibv_\w+ failed|ibv_modify_qp failed|(InfiniBand|RoCE) port \S+ went down'
      - 'NET/OFI .*(completed with error|Error: )|OFI (poll|endpoint open|EP enable) failed|UCX  ERROR|ucp_ep_create.* failed'
      - 'Failed to modify \w+ QP|no socket interface found|socketFinalizeAccept: wrong type'
      - 'unable to reliably start one or more daemons|MPI processes are unable to reach each other|Open MPI failed to TCP connect'
      - 'Communication connection failure|Socket timed out on send/recv|ssh: connect to host|Failed to connect to GCS'
    example: 'NCCL WARN NET/IB : Got completion from peer 10.0.4.18<42032> with error 4, opcode 0, len 131072, vendor err 81'
  - id: nvshmem-transport
    category: network
    fatal: true
    pattern:
      - 'connect EPS failed|nvshmem setup connections failed|Unable to initialize any transports|building transport map failed'
      - 'nvshmem transport init failed|(nvshmem_bootstrap|bootstrap_init|bootstrap barrier) failed|Peer GPU \d+ is not accessible, exiting'
    example: 'src/host/transport/transport.cpp:420: non-zero status: 7 connect EPS failed'
    advice: &nvshmem NVSHMEM could not connect its ranks. Check the node's RDMA devices, NVSHMEM_HCA_LIST and NVSHMEM_IB_GID_INDEX, and that the driver is set up for IBGDA if that is used.
  # NVSHMEM may go on with another device or transport.
  - id: nvshmem-device
    category: network
    pattern: '(ibgda|ibrc|ibdevx|ib_common|libfabric|ucx|bootstrap_\w+)\.c(pp)?:\d+: (non-zero status|NULL value)'
    example: 'src/modules/transport/ibrc/ibrc.cpp:500: non-zero status: 110 ibv_modify_qp: Connection timed out'
    advice: *nvshmem
  - id: probe-network
    category: network
    fatal: true
    pattern: 'could not run: .*NCCL error: unhandled system error'
    example: 'meshci-probe collectives: could not run: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)'
    advice: Run again with NCCL_DEBUG=INFO, and check the node's interfaces and /dev/shm.
  - id: rendezvous
    category: network
    role: symptom
    reach: errors
    pattern:
      - 'Rendezvous(Connection|Timeout|Closed|State)Error|client socket has (timed out|failed to connect to any)|connect\(\) timed out'
      - 'Timed out after \d+ seconds waiting for clients|Timed out initializing process group|wait timeout after \d+ ?ms|Socket Timeout'
      - 'Gloo connectFullMesh failed|Unable to find (address|interface) for|DEADLINE_EXCEEDED'
      - 'Name or service not known|Temporary failure in name resolution|No route to host|Network is unreachable'
    example: 'torch.distributed.DistStoreError: Timed out after 601 seconds waiting for clients. 3/4 clients joined.'
    advice:
      - if_cause: 'DEADLINE_EXCEEDED'
        text: The tasks did not all find each other. Check the coordinator's address and the number of processes, and that every task started.
      - if_cause: 'Name or service not known|name resolution|No route to host|Network is unreachable'
        text: A host could not be found or reached. Check its name, and that the job's nodes can reach it.
      - The ranks did not all find each other. Check MASTER_ADDR and MASTER_PORT, and that every node started its ranks.
  - id: lost-peer
    category: network
    role: symptom
    reach: errors
    pattern:
      - '\[(?P<rank>\d+)\] is setting up NCCL communicator and retr[ie]+ving ncclUniqueId from \[(?P<blamed>\d+)\]'
      - 'Connection (closed|reset) by (remote )?peer|Broken pipe|Connection (refused|timed out|was likely closed)|Socket closed'
      - 'Software caused connection abort|Socket recv failed|[Ff]ailed to recv, got 0 bytes|DistNetworkError|DistStoreError'
      - 'remote process exit|ncclRemoteError|NCCL communicator was aborted|unhandled system error|ncclSystemError'
      - 'ncclInternalError|NCCL error.*internal error|NCCL Error [236]:|Proxy Call to rank \d+ failed'
    example:
      - 'RuntimeError: [pair.cc:561] Connection closed by peer [10.0.0.7]:28037'
      - 'DistBackendError: NCCL error: remote process exited or there was a network error'
  - id: nccl-socket
    category: network
    role: symptom
    pattern: '^socket(StartConnect|PollConnect|Progress|ProgressOpt): |Fatal error in P?MPI_\w+: Other MPI error'
    example: 'socketStartConnect: Connect to 10.0.4.18<51233> failed : Address family not supported'
  - id: probe-cannot-run
    category: environment
    fatal: true
    pattern: 'meshci-probe [\w-]+: could not run: '
    example: 'meshci-probe ep-parity: could not run: this build has no CUDA back end'
    advice: Check the cluster's probe_backend, and what the probe needs on this node.
  - id: probe-usage
    category: config_error
    fatal: true
    speaks_for_all: true
    pattern: '(^|: ?)meshci-probe: (--|The following|\S+: \w)'
    example: 'meshci-probe: The following argument was not expected: --treshold=1; see meshci-probe kl --help'
    advice: The probe refused its flags or a file. Correct the recipe's ci.probe or command.

  # == Checkpoints and files

  - id: checkpoint-mismatch
    category: checkpoint
    reach: errors
    pattern:
      - 'Error\(s\) in loading state_dict|(Missing|Unexpected) key(\(s\))? in (checkpoint )?state_dict|copying a param with shape'
      - 'loaded state dict (contains|has)|Size mismatch between saved|ignore_mismatched_sizes|Trying to set a tensor of shape'
      - 'checkpoint being loaded used a|Global shape mismatch|value from checkpoint|not initialized from checkpoint'
      - 'There is no module or parameter named|not compatible with the stored shape|on-disk value metadata'
      - 'not found in (the )?checkpoint|Restoring from checkpoint failed|when loading weights from file|trying to load a weight file containing'
      - '^KeyError: .((model_|optimizer_|scheduler_)?state(_dict)?|pytorch-lightning_version).$|checkpoint contains only the model'
    example: 'RuntimeError: Error(s) in loading state_dict for LlamaForCausalLM:'
  - id: checkpoint-unreadable
    category: checkpoint
    reach: errors
    pattern:
      - 'PytorchStreamReader failed|The file might be corrupted|Invalid magic number|Weights only load failed|Error while deserializing header'
      - 'Unable to load weights from|no file named (pytorch_model|model\.safetensors)|is not a distributed checkpoint|No steps found in'
      - '(?i)(no|can.t find a|cannot find (a|the|any)|could not find (a|the|any)) (valid |such )?checkpoint|(incomplete|corrupt\w*|invalid) checkpoint'
      - '(?i)checkpoint( file| path| dir\w*)?( at)?( \S+)? (not found|does not exist|doesn.t exist)'
      - '^FileNotFoundError: .*(/\.metadata|\.ckpt|\.pth|\.pth\.tar|\.distcp|(checkpoint|ckpt|model)[^/]*\.pt|trainer_state\.json)\W*$'
      - '^FileNotFoundError: .*(\.safetensors|(checkpoint|ckpt)[^/]*/[^ ]*\.(pt|bin|pkl|tar|h5)|pytorch_model[^/]*\.bin|(best|last|latest|epoch|optim|weights)[^/]*\.pt)\W*$'
      - 'Unsuccessful TensorSliceReader|Error no file named \S+ found|Unable to open table file'
    example: 'RuntimeError: PytorchStreamReader failed reading zip archive: failed finding central directory'
  - id: checkpoint-wrapper
    category: checkpoint
    role: vague
    reach: errors
    pattern: 'CheckpointException|CheckpointingException|SafetensorError'
    example: 'torch.distributed.checkpoint.api.CheckpointException: CheckpointException ranks:dict_keys([0, 1])'
  - id: missing-data
    category: data_access
    reach: errors
    pattern:
      - '^(FileNotFoundError|IsADirectoryError|NotADirectoryError)|\[Errno 2\] No such file or directory|errors_impl\.NotFoundError|what\(\): .*No such file or directory'
      - 'DatasetNotFoundError|EmptyDatasetError|DataFilesNotFoundError|Dataset not found|assert [\w.]*(exists|isfile|isdir|is_file|is_dir)\(|Found 0 files in|Found no valid file'
      - 'tarfile\.ReadError|BadZipFile|BadGzipFile|Parquet magic bytes|UnidentifiedImageError|image file is truncated|LibsndfileError'
      - 'files cannot be found at the path prefix|Unable to (synchronously )?open file|Compressed file ended before|num_samples=0'
      - '(?i)\b(file|path|directory|folder|dataset|shard)\b.{0,120} (does not exist|doesn.t exist|not found)|\bno (data|files|images|samples) (were )?found'
    example: "FileNotFoundError: [Errno 2] No such file or directory: '/data/c4/train-00012.jsonl'"
  - id: dataset-wrapper
    category: data_access
    role: vague
    reach: errors
    pattern: 'DatasetGenerationError|DatasetGenerationCastError'
    example: 'datasets.exceptions.DatasetGenerationError: An error occurred while generating the dataset'
  - id: while-loading-checkpoint
    category: checkpoint
    pattern: '^(\w+\.)*(EOF|Unpickling|Key|Runtime|Value|Assertion|OS)Error'
    frames: '(torch/serialization\.py in (_legacy_)?_?load| in _?load_(state_dict|checkpoint|from_checkpoint|weights)|checkpoint/\S+ in \w+_plan)\n$'
    example: "/env/torch/serialization.py in _legacy_load\nEOFError: Ran out of input"
  - id: unreadable-pickle
    category: checkpoint
    reach: errors
    pattern: 'UnpicklingError'
    example: "_pickle.UnpicklingError: invalid load key, 'v'."

  # == Compilers

  - id: compiler
    category: compile_error
    role: vague
    reach: errors
    pattern:
      - 'BackendCompilerFailed|torch\._(dynamo|inductor|subclasses|export|functorch)\.[\w.]*[A-Z]\w+|InductorError|LoweringException'
      - 'torch\.(fx|onnx|jit|export)\.[\w.]*[A-Z]\w+|triton\.(compiler|runtime)\.[\w.]*[A-Z]\w+|jax\.errors\.(Tracer|Concretization|UnexpectedTracer)'
      - 'FakeTensor|with fake tensors|tensor output of CUDAGraphs|PassManager::run failed|nvrtc: error|ptxas.? (failed|exited|fatal)|LLVM ERROR'
    example: "torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:"
  - id: inside-compiler
    category: compile_error
    pattern: '^(\w+\.)*\w*(Error|Exception)'
    frames: '(torch/(_inductor|_export|export|onnx)/\S+|torch/_dynamo/(variables/\S+|symbolic_convert\.py|output_graph\.py|guards\.py)|triton/(compiler|backends)/\S+) in \S+\n$'
    example: "/env/torch/_inductor/lowering.py in make_fallback\nAssertionError"

  # == Settings

  - id: sizes-do-not-divide
    category: parallelism_config
    reach: errors
    pattern:
      - '(?i)(world|parallel|batch|\b(tp|pp|ep|dp|cp|sp)(\b|_)|expert|stage|gpus|mesh|shard|rank|processes|devices).*(divisible|(a|be|not|integer) multiple\b|multiple or divisor|(must|not) divide|evenly divide|divided evenly)'
      - '(?i)assert .*(batch|world|gpus|devices|parallel|\b(tp|pp|ep|dp|cp)_)\S* % |assert .* % \S*(world|gpus|devices|parallel|\b(tp|pp|ep|dp|cp)_)'
      - '(?i)(divisible by|multiple of|multiple or divisor of|must divide|evenly divide).*(world|parallel|\b(tp|pp|ep|dp|cp|sp)(\b|_)|stage|gpus|mesh|rank|processes|devices)'
      - 'Error: \d+ is not divisible by \d+'
      - 'Check batch related parameters|Invalid parallel dims|Mesh should not be bigger|must equal the product of mesh_shape'
      - '(?i)(world.?size|mpi ?Size|total_size|group size|number of (tasks per node|nodes configured|required GPUs|microbatches|devices)).*(not equal|!=|==|not match|must (be|equal|match)|should be|cannot be|exceeds|larger than|less than|mismatch)'
      - 'too large tensor parallel size|mismatch in rank count|only support equal chunk|which implies that the (global )?size of its dimension'
    example:
      - 'ValueError: non_pp_size=4 must be a multiple of ep_size=16'
      - 'RuntimeError: Mesh should not be bigger than default world size 4, but found 8 ranks!'
  - id: bad-argument
    category: config_error
    fatal: true
    pattern:
      - ': error: (unrecognized arguments|the following arguments are required|argument |ambiguous option|one of the arguments)'
      - 'Error: (No such option|Missing option|Invalid value for|Got unexpected extra)|FATAL Flags parsing error|Could not consume arg'
      - 'Could not override .|Cannot find primary config|Error parsing override|Error merging override|mismatched input .* expecting'
      - 'sbatch: error: Batch job submission failed|srun: (error: Unable to (create step|allocate resources)|fatal: |unrecognized option)'
      - '^In .[\w./-]+.: Could not find '
      # tyro's, which stand in a box.
      - '^(│ |\| )?(Unrecognized (options?|arguments):|Error parsing --\S+: |Required options were not provided)'
      - '^(│|\|) (invalid choice .* for argument|Missing from )|─ (Required options|Parsing error) ─'
      - 'ValueError: Config function .* not found in '
    example:
      - 'train.py: error: unrecognized arguments: --local-rank=3'
      - '│ Unrecognized options: --training.local_batch_size=2                          │'
      - "│ Error parsing --training.steps: invalid literal for int() with base 10: 'x' │"
      - '╭─ Required options ─────────────────────────╮'
      - "ValueError: Config function 'llama3_9b' not found in torchtitan_recipes.models.llama3."
  - id: bad-config
    category: config_error
    reach: errors
    pattern:
      - '(hydra|omegaconf)\.errors\.(Config|Missing|Override|Interp|Valid|Unsupp|Grammar|Readonly)|Error locating target|is not in struct'
      - '\byaml\.\w+\.\w+Error|TOMLDecodeError|TomlDecodeError|Extra inputs are not permitted|MisconfigurationException'
      - 'not used by the HfArgumentParser|DeepSpeed config values|existing deepspeed config|Target modules? .* not (found|supported)'
      - '(Arguments|Config|Args)\.__init__\(\) (got an unexpected|missing \d)|environment variable \w+ expected|port number of the rendezvous endpoint|KeyError: .(LOCAL_RANK|RANK|WORLD_SIZE|MASTER_\w+|SLURM_\w+).$'
      - "AttributeError: '(\\w*Config\\w*|CfgNode|EasyDict|\\w*Arguments)' object has no attribute|Non-existent config key"
      - 'ValueError: (Invalid (learning rate|beta|epsilon|weight_decay|momentum)|--\w|`rope_scaling`|User-specified max_model_len|Unrecognized (model|configuration))'
      - '(ValueError|NotImplementedError|KeyError|AssertionError): \W?(Unknown|Unsupported|Invalid|Unrecognized) (\w+ )?(model|dataset|optimizer|scheduler|config\w*|task|arch\w*|option|argument|mode|method|backend|template|strategy)'
      - 'has to be greater than 0|needs to be provided|is not a valid \w+, please select|is not in the \S+ registry|No object named .* found in .* registry'
    example:
      - 'yaml.scanner.ScannerError: mapping values are not allowed here'
      - "omegaconf.errors.ConfigAttributeError: Key 'warmup' is not in struct"
  - id: pydantic
    category: config_error
    role: vague
    reach: errors
    pattern: 'validation errors? for'
    example: 'pydantic_core._pydantic_core.ValidationError: 1 validation error for ModelConfig'
  - id: while-reading-config
    category: config_error
    pattern: '^(Value|Key|Attribute|Assertion|Type)Error'
    frames: '( in _?(validate_args|parse_args\w*|__post_init__|\w*(load|parse|resolve|validate|verify|check)_?(config|cfg|args|target)\w*)|/(config|configs)/loader\.py in \w+|/(arguments|training_args|arg_utils|config_manager)\.py in \w+)\n$'
    example: "/src/megatron/training/arguments.py in validate_args\nAssertionError: fp16 and bf16 cannot both be set"
  - id: while-resuming
    category: checkpoint
    pattern: '^(\w+\.)*(EOF|Key|Index|Runtime|Value|Assertion|OS)Error'
    frames: ' in (\w*load_(\w+_)?(checkpoint|ckpt)|_?load_state(_dict)?|_load_(optimizer_and_scheduler|rng_state)|(load_or_|auto_)?resume(_start|_from\w*)?|restore_(checkpoint|model|training_state))\n'
    example: "/env/deepspeed/runtime/engine.py in load_checkpoint\n/env/deepspeed/runtime/state_dict_factory.py in check_ckpt_list\nAssertionError"
  - id: hydra-wrapper
    role: vague
    reach: errors
    pattern: 'InstantiationException|Error in call to target'
    example: "hydra.errors.InstantiationException: Error in call to target 'models.Llama':"

  # == Reports that no narrower rule has explained

  - id: pytest-failure
    category: code_error
    role: vague
    reach: errors
    pattern: '^(E {3,}|FAILED \S+::.* - )[\w.]*(Error|Exception): '
    example: "FAILED tests/test_data.py::test_labels - KeyError: 'labels'"
  - id: jax-ending
    role: vague
    fatal: true
    pattern: 'JAX distributed service detected fatal errors'
    example: 'Terminating process because the JAX distributed service detected fatal errors.'
    advice: JAX ends every task when one dies. Read the other tasks' logs for the first error.

  # == Native crashes

  - id: fatal-signal
    category: crash
    fatal: true
    pattern:
      - 'Fatal Python error: [\w ]+|Unexpected (segmentation fault|floating-point exception) encountered in worker'
      - 'is killed by signal: (Segmentation fault|Aborted|Illegal instruction|Floating point)'
      - 'Caught signal (4|6|7|8|11) \([\w ]+|Signal: (Segmentation fault|Bus error|Aborted|Illegal instruction|Floating point)'
      - '\*\*\* SIG(SEGV|BUS|ILL|FPE|ABRT) received|\]: segfault at \w+ ip '
      - 'double free or corruption|(free|malloc|realloc|munmap_chunk)\(\): (invalid|corrupted|double free|unaligned)|corrupted (size vs|double-linked)'
      - 'stack smashing detected|pure virtual method called'
    example: 'Fatal Python error: Segmentation fault'
  - id: uncaught-in-cpp
    role: vague
    fatal: true
    pattern: 'terminate called (after throwing|without an active|recursively)'
    example: "terminate called after throwing an instance of 'c10::Error'"

  # == The end of a healthy job

  - id: finished
    role: success
    pattern:
      - '(?i)\b(training|fine-?tuning|evaluation|inference|run|job|experiment)s? (is |has )?(complete|completed|finished|done)\b'
      - '(?i)\b(finished|completed|done) (training|successfully)|successfully (completed|finished)|all (ranks )?(done|finished)\b'
      - 'exits successfully|`Trainer\.fit` stopped|train_runtime|Out of bounds values : 0 OK|^Job succeeded$'
    example: '[after training is done] datetime: 2024-06-12 04:11:09'
