"""The benchmark's workloads in other array libraries."""
