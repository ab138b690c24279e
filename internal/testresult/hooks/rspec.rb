# Every Ruby process loads this. It waits for RSpec, and listens to its reporter, whatever the formatters are.
# It requires no library, since that could load another version than the project's bundle has.
module LoopbeatRSpec
  class << self
    # Takes the folder out of the environment, so that a runner that an example starts writes no report.
    def start
      folder = ENV.delete("LOOPBEAT_TEST_REPORTS") or return
      @file = File.open(File.join(folder, "rspec.#{Process.pid}-#{Random.urandom(8).unpack1("H*")}"), "a")
      @file.sync = true
    end

    def add(status, name = "", file = "")
      @file&.write(%({"status":"#{status}","name":"#{escape(name[0, 4000])}","file":"#{escape(file)}"}\n))
    end

    # Its full description, unlike its short one, never holds its line.
    def add_example(status, example)
      name = example.full_description.scrub
      add(status, name, File.expand_path(example.metadata[:rerun_file_path] || example.file_path, @root))
    end

    def escape(text)
      text.b.gsub(/["\\\x00-\x1f]/n) { |character| format("\\u%04x", character.ord) }
    end

    attr_accessor :reporter
  end
  @root = Dir.pwd

  module Runner
    def run(*)
      LoopbeatRSpec.start if (ARGV & %w[--version -v --help -h --dry-run --init]).empty?
      super
    end
  end

  module Reporter
    # Only the first reporter counts: a later one is an example's.
    def start(*)
      LoopbeatRSpec.reporter ||= self
      super
    end

    { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.each do |method, status|
      define_method(method) do |example|
        LoopbeatRSpec.add_example(status, example) if equal?(LoopbeatRSpec.reporter)
        super(example)
      end
    end

    def notify_non_example_exception(error, *)
      if equal?(LoopbeatRSpec.reporter)
        LoopbeatRSpec.add("fixture failed")
      elsif !LoopbeatRSpec.reporter && !error.is_a?(SystemExit)
        LoopbeatRSpec.add("unloadable")
      end
      super
    end
  end

  name_of = Module.instance_method(:name)
  trace = TracePoint.new(:end) do |point|
    case name_of.bind(point.self).call
    when "RSpec::Core::Runner" then point.self.singleton_class.prepend(Runner)
    when "RSpec::Core::Reporter" then point.self.prepend(Reporter)
    end
  end
  trace.enable if ENV["LOOPBEAT_TEST_REPORTS"]
end
